{{- $name := printf "%s-test" (include "evalfarm.name" .) }}
{{- $args := list "run" "smoke_eval.py" }}
{{- if not (or .Values.captureNode.replicas .Values.captureNode.autoscaling.enabled) }}
  {{- $args = append $args "--tag=sandbox" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "evalfarm.metadata" (list . "test") | nindent 2 }}
data: {{- (.Files.Glob "smoke/*").AsConfig | nindent 2 }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "evalfarm.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec: {{- include "evalfarm.client" (dict "root" . "args" $args "files" $name) | nindent 2 }}
