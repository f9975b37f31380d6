{{/* The EVALFARM_* variables of each service. Those that hold no secret are maps of name to value. */}}

{{- define "evalfarm.route" -}}
{{- .Values.sandboxes.route | default (empty .Values.sandboxes.runtimeClassName | ternary "port-forward" "direct") -}}
{{- end -}}

{{- define "evalfarm.settings" -}}
EVALFARM_FARM_ID: {{ include "evalfarm.farmId" . | quote }}
EVALFARM_HOST: 0.0.0.0
EVALFARM_METRICS_PORT: 9750
EVALFARM_SANDBOX: kubernetes
EVALFARM_SANDBOX_NAMESPACE: {{ include "evalfarm.sandboxNamespace" . | quote }}
EVALFARM_ROUTE: {{ include "evalfarm.route" . }}
{{- with .Values.externalS3 }}
AWS_DEFAULT_REGION: {{ quote .region }}
{{- if .bucket }}
EVALFARM_STORE: {{ printf "s3://%s/%s" .bucket .prefix | trimSuffix "/" | quote }}
EVALFARM_S3_ENDPOINT: {{ quote .endpoint }}
{{- else if or .endpoint .existingSecret .prefix }}
{{- fail "externalS3 names no bucket, so the bundled store would be used; set externalS3.bucket" }}
{{- else }}
EVALFARM_STORE: s3://evalfarm
EVALFARM_S3_ENDPOINT: http://{{ include "evalfarm.name" $ }}-storage:8333
{{- end }}
{{- if or .existingSecret (not .bucket) }}
AWS_EC2_METADATA_DISABLED: true
{{- end }}
{{- end }}
{{- end -}}

{{- define "evalfarm.settings.scheduler" -}}
{{- $limits := list -}}
{{- range $agent, $count := .Values.scheduler.agentLimits -}}
  {{- $limits = append $limits (printf "%s=%d" $agent (int $count)) -}}
{{- end -}}
EVALFARM_AGENT_LIMITS: {{ join "," $limits | quote }}
{{- end -}}

{{- define "evalfarm.settings.worker" -}}
EVALFARM_SLOTS: {{ .Values.worker.slots }}
EVALFARM_DRAIN: {{ .Values.worker.drainSeconds }}s
EVALFARM_SECRETS: {{ include "evalfarm.secretNames" . | quote }}
{{- with .Values.sandboxes }}
EVALFARM_SANDBOX_IMAGE: {{ .image | default (include "evalfarm.image" (list $ "sandbox")) | quote }}
EVALFARM_GUEST_IMAGE: {{ .guestImage | default (include "evalfarm.image" (list $ "guest")) | quote }}
EVALFARM_SANDBOX_SERVICE_ACCOUNT: {{ include "evalfarm.name" $ }}-sandbox
EVALFARM_SANDBOX_PULL_POLICY: {{ $.Values.image.pullPolicy }}
EVALFARM_SANDBOX_PULL_SECRETS: {{ join "," .pullSecrets | quote }}
EVALFARM_SANDBOX_RUNTIME_CLASS: {{ quote .runtimeClassName }}
EVALFARM_SANDBOX_PRIORITY_CLASS: {{ quote .priorityClassName }}
EVALFARM_SANDBOX_START_TIMEOUT: {{ quote .startTimeout }}
EVALFARM_SANDBOX_RESOURCES: {{ toJson .resources }}
EVALFARM_SANDBOX_ANNOTATIONS: {{ toJson .podAnnotations }}
EVALFARM_SANDBOX_NODE_SELECTOR: {{ toJson .nodeSelector }}
EVALFARM_SANDBOX_TOLERATIONS: {{ toJson .tolerations }}
EVALFARM_SANDBOX_AFFINITY: {{ toJson .affinity }}
{{- end }}
{{- end -}}

{{- define "evalfarm.settings.capture-node" -}}
EVALFARM_CAPTURE_SLOTS: {{ .Values.captureNode.slots }}
EVALFARM_DRAIN: {{ .Values.captureNode.drainSeconds }}s
EVALFARM_BROWSER_SANDBOX: {{ .Values.captureNode.browserSandbox }}
{{- end -}}

{{/* The names that evals may use as secrets, joined by commas. */}}
{{- define "evalfarm.secretNames" -}}
{{- $keys := .Values.keys -}}
{{- $listed := kindIs "slice" $keys.secrets -}}
{{- $held := list -}}
{{- if $keys.existingSecret -}}
  {{- $secret := lookup "v1" "Secret" .Release.Namespace $keys.existingSecret -}}
  {{- $held = $secret.data | default dict | keys | sortAlpha -}}
  {{- if not (or $secret $listed) -}}
    {{- fail (printf "keys.existingSecret: cannot read the Secret %s in the namespace %s; create it first, or list its names in keys.secrets" $keys.existingSecret .Release.Namespace) -}}
  {{- end -}}
  {{- range $keys.secrets -}}
    {{- if and $secret (not (has . $held)) -}}
      {{- fail (printf "keys.secrets names %s, which the Secret %s does not hold; add it there, or drop it" . $keys.existingSecret) -}}
    {{- end -}}
  {{- end -}}
{{- else if $keys.secrets -}}
  {{- fail "keys.secrets names variables, but no Secret holds them; set keys.existingSecret" -}}
{{- end -}}
{{- range concat $held ($keys.secrets | default list) -}}
  {{- if regexMatch "^(EVALFARM_|VALKEY_PASSWORD$|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|CONTAINER_))" . -}}
    {{- fail (printf "keys: %s is a name that the farm uses for its own settings or credentials; rename it" .) -}}
  {{- end -}}
{{- end -}}
{{- $listed | ternary $keys.secrets $held | join "," -}}
{{- end -}}

{{/* (list $ COMPONENT): the variables that come from Secrets, as a container lists them. */}}
{{- define "evalfarm.secretSettings" -}}
{{- $ := first . -}}
{{- $credentials := include "evalfarm.credentials" $ -}}
{{- with $.Values.externalRedis.existingSecret }}
{{ include "evalfarm.fromSecret" (list "EVALFARM_REDIS_URL" . "url") }}
{{- else }}
{{ include "evalfarm.fromSecret" (list "VALKEY_PASSWORD" $credentials "valkey-password") }}
- name: EVALFARM_REDIS_URL
  value: redis://:$(VALKEY_PASSWORD)@{{ include "evalfarm.name" $ }}-valkey:6379
{{- end }}
{{- if not $.Values.externalS3.bucket }}
{{ include "evalfarm.storageKeys" $ }}
{{- else if $.Values.externalS3.existingSecret }}
{{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
{{ include "evalfarm.fromSecret" (list . $.Values.externalS3.existingSecret .) }}
{{- end }}
{{- end }}
{{- if eq (last .) "scheduler" }}
{{ include "evalfarm.fromSecret" (list "EVALFARM_TOKEN" $credentials "token") }}
{{ include "evalfarm.fromSecret" (list "EVALFARM_READ_TOKEN" $credentials "read-token") }}
{{- end }}
{{- if and (eq (last .) "capture-node") $.Values.keys.existingSecret }}
{{- range $.Values.keys.journeys }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: { name: {{ quote $.Values.keys.existingSecret }}, key: {{ . }}, optional: true }
{{- end }}
{{- end }}
{{- end -}}

{{- define "evalfarm.storageKeys" -}}
{{ include "evalfarm.fromSecret" (list "AWS_ACCESS_KEY_ID" (include "evalfarm.credentials" .) "storage-access-key") }}
{{ include "evalfarm.fromSecret" (list "AWS_SECRET_ACCESS_KEY" (include "evalfarm.credentials" .) "storage-secret-key") }}
{{- end -}}

{{/* (list $ COMPONENT VALUES): a service's whole `env`. The operator's own variables win. */}}
{{- define "evalfarm.env" -}}
{{- $ := first . -}}
{{- $given := mergeOverwrite (deepCopy $.Values.env) (last .).env -}}
{{- $plain := printf "%s\n%s" (include "evalfarm.settings" $) (include (print "evalfarm.settings." (index . 1)) $) | fromYaml -}}
{{- $env := list -}}
{{- range include "evalfarm.secretSettings" (initial .) | fromYamlArray -}}
  {{- if not (hasKey $given .name) }}{{ $env = append $env . }}{{ end -}}
{{- end -}}
{{- range $name, $value := mergeOverwrite $plain $given -}}
  {{- $text := kindIs "string" $value | ternary $value (toJson $value) -}}
  {{- if not (has $text (list "" "{}" "[]")) }}{{ $env = append $env (dict "name" $name "value" $text) }}{{ end -}}
{{- end -}}
{{- toYaml $env -}}
{{- end -}}
