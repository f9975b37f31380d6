{{- if not .Values.credentials.existingSecret }}
{{- $name := include "evalfarm.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "evalfarm.labels" (list . "credentials") | nindent 4 }}
data:
  {{- range list "token" "read-token" "valkey-password" "storage-access-key" "storage-secret-key" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
