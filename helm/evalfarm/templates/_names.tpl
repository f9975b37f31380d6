{{/* The start of every object's name. */}}
{{- define "evalfarm.name" -}}
{{- $name := contains "evalfarm" .Release.Name | ternary .Release.Name (printf "%s-evalfarm" .Release.Name) -}}
{{- if not (regexMatch "^[a-z]([a-z0-9-]{0,36}[a-z0-9])?$" $name) -}}
  {{- fail (printf "%q cannot name a Service; choose a release name of up to 29 letters, digits and dashes that starts with a letter" $name) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "evalfarm.farmId" -}}
{{- .Values.farmId | default (include "evalfarm.name" .) -}}
{{- end -}}

{{- define "evalfarm.sandboxNamespace" -}}
{{- $namespace := .Values.sandboxes.namespace | default (printf "%s-sandboxes" (include "evalfarm.name" .)) -}}
{{- if eq $namespace .Release.Namespace -}}
  {{- fail "sandboxes.namespace is the release's own, where a pod could mount the farm's Secrets; name another" -}}
{{- end -}}
{{- $namespace -}}
{{- end -}}

{{- define "evalfarm.credentials" -}}
{{- .Values.credentials.existingSecret | default (include "evalfarm.name" .) -}}
{{- end -}}

{{/* The `job` label that the PodMonitor gives to this farm's series. */}}
{{- define "evalfarm.job" -}}
{{- .Release.Namespace }}/{{ include "evalfarm.name" . -}}
{{- end -}}

{{/* (list $ TARGET) */}}
{{- define "evalfarm.image" -}}
{{- $ := first . -}}
{{- trimSuffix "/" $.Values.image.registry }}/evalfarm-{{ last . }}:{{ $.Values.image.tag | default $.Chart.AppVersion -}}
{{- end -}}

{{/* (list $ COMPONENT). With no version among them, an upgrade restarts only what it changes. */}}
{{- define "evalfarm.labels" -}}
app.kubernetes.io/name: evalfarm
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* (list $ COMPONENT...): a label selector for those components' pods. */}}
{{- define "evalfarm.selector" -}}
matchLabels:
  app.kubernetes.io/name: evalfarm
  app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
matchExpressions:
  - { key: app.kubernetes.io/component, operator: In, values: {{ rest . | toJson }} }
{{- end -}}

{{/* (list $ COMPONENT [NAMESPACE]): the metadata of that component's objects. */}}
{{- define "evalfarm.metadata" -}}
{{- $ := first . -}}
name: {{ include "evalfarm.name" $ }}-{{ index . 1 }}
namespace: {{ eq (len .) 3 | ternary (last .) $.Release.Namespace | quote }}
labels: {{- include "evalfarm.labels" (slice . 0 2) | nindent 2 }}
{{- end -}}
