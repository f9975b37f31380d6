{{- $labels := include "evalfarm.labels" (list . "monitoring") | fromYaml }}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "evalfarm.name" $ }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ mergeOverwrite (deepCopy $labels) .labels | toJson }}
spec:
  selector: {{- include "evalfarm.selector" (list $ "scheduler" "worker" "capture-node") | nindent 4 }}
  podMetricsEndpoints:
    - { port: metrics, interval: {{ .interval }} }
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboards }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "evalfarm.name" $ }}-dashboards
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ mergeOverwrite (deepCopy $labels) .labels | toJson }}
data: {{- ($.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
{{- end }}
