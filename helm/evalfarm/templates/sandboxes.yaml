{{- $namespace := include "evalfarm.sandboxNamespace" . }}
{{- if .Values.sandboxes.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels:
    {{- include "evalfarm.labels" (list . "sandbox") | nindent 4 }}
    # Whoever asks, the API server refuses privileged pods, host mounts and host namespaces here.
    pod-security.kubernetes.io/enforce: baseline
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "evalfarm.metadata" (list . "sandbox" $namespace) | nindent 2 }}
automountServiceAccountToken: false
{{- with .Values.sandboxes.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata: {{- include "evalfarm.metadata" (list $ "sandbox" $namespace) | nindent 2 }}
spec:
  hard:
    {{- range $resource, $limit := . }}
    {{ $resource }}: {{ kindIs "string" $limit | ternary $limit (toJson $limit) | quote }}
    {{- end }}
{{- end }}
