{{- /* Each service's account, and all that it may do, which is in the sandboxes' namespace. */ -}}
{{- $namespace := include "evalfarm.sandboxNamespace" . }}
{{- $tunnel := list "get" "create" }}
{{- range $component, $rights := dict
  "scheduler" (dict "pods" (list "list" "delete"))
  "worker" (dict "pods" (list "create" "list" "watch" "delete") "pods/portforward" $tunnel)
  "capture-node" (dict "pods/portforward" $tunnel) }}
{{- $name := printf "%s-%s" (include "evalfarm.name" $) $component }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "evalfarm.metadata" (list $ $component) | nindent 2 }}
  annotations: {{ toJson $.Values.serviceAccount.annotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "evalfarm.metadata" (list $ $component $namespace) | nindent 2 }}
rules:
  {{- range $resource, $verbs := $rights }}
  - { apiGroups: [""], resources: [{{ $resource }}], verbs: {{ toJson $verbs }} }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "evalfarm.metadata" (list $ $component $namespace) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }} }
{{- end }}
