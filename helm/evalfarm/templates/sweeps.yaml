{{- $seen := dict }}
{{- range .Values.sweeps }}
{{- $name := printf "%s-%s" (include "evalfarm.name" $) .name }}
{{- if hasKey $seen .name }}{{ fail (printf "sweeps: two are named %s; rename one" .name) }}{{ end }}
{{- $_ := set $seen .name true }}
{{- if gt (len $name) 52 }}{{ fail (printf "sweeps: a CronJob's name has at most 52 characters; shorten %s" $name) }}{{ end }}
{{- $args := list "run" (print "--project=" .project) (print "--against=" (.against | default "previous")) }}
{{- with .profile }}{{ $args = append $args (print "--profile=" .) }}{{ end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "evalfarm.labels" (list $ "sweep") | nindent 4 }}
spec:
  schedule: {{ quote .schedule }}
  {{- with .timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  suspend: {{ .suspend | default false }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # A sweep that finds a regression exits 1. Trying it again would pay for every attempt again.
      backoffLimit: 0
      template:
        metadata:
          labels: {{- include "evalfarm.labels" (list $ "sweep") | nindent 12 }}
          # Stopping this pod cancels its run.
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
        spec: {{- include "evalfarm.client" (dict "root" $ "args" (concat $args (.args | default list))) | nindent 10 }}
{{- end }}
