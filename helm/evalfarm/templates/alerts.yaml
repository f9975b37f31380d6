{{- if .Values.monitoring.alerts.enabled }}
{{- $job := include "evalfarm.job" . }}
{{- $farm := printf "job=%q" $job }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "evalfarm.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ mergeOverwrite (include "evalfarm.labels" (list . "monitoring") | fromYaml) .Values.monitoring.alerts.labels | toJson }}
spec:
  groups:
    - name: evalfarm
      rules:
        - alert: EvalfarmNoScheduler
          expr: |-
            max by (job) (evalfarm_scheduler_leading{ {{- $farm -}} }) == 0
            or absent(evalfarm_scheduler_leading{ {{- $farm -}} })
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No scheduler of {{ $job }} is dispatching. Check the scheduler's pods, Redis and the store.

        # A full farm is not a stalled one: attempts may wait for hours while others run.
        - alert: EvalfarmQueueStalled
          expr: |-
            (
              max by (job) (evalfarm_attempts_waiting{ {{- $farm -}} }) > 0
              or max by (job) (evalfarm_queue_depth{ {{- $farm -}} , queue="attempts"}) > 0
            )
            unless sum by (job) (evalfarm_worker_slots_in_use{ {{- $farm -}} }) > 0
          for: 10m
          labels: { severity: critical, queue: attempts }
          annotations:
            summary: Attempts wait on {{ $job }}, and no worker runs any. Check the workers' pods and logs.

        - alert: EvalfarmQueueStalled
          expr: |-
            max by (job) (evalfarm_queue_depth{ {{- $farm -}} , queue="captures"}) > 0
            unless sum by (job) (increase(evalfarm_captures_total{ {{- $farm -}} }[5m])) > 0
          for: 10m
          labels: { severity: critical, queue: captures }
          annotations:
            summary: Captures wait on {{ $job }}, and none ends. Check the capture nodes' pods and logs.

        - alert: EvalfarmErrorRate
          expr: |-
            sum by (job) (increase(evalfarm_attempts_total{ {{- $farm -}} , outcome="error"}[30m])) >= 5
            and
            sum by (job) (increase(evalfarm_attempts_total{ {{- $farm -}} , outcome="error"}[30m]))
            > 0.1 * sum by (job) (increase(evalfarm_attempts_total{ {{- $farm -}} , outcome!="cancelled"}[30m]))
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Over a tenth of the attempts on {{ $job }} end in errors. The health dashboard shows the causes.
        {{- if or .Values.captureNode.replicas .Values.captureNode.autoscaling.enabled }}

        - alert: EvalfarmNoCaptureNode
          expr: max by (job) (evalfarm_queue_consumers{ {{- $farm -}} , queue="captures"}) == 0
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: {{ $job }} has no capture node, so every capture waits. Check their pods and logs.
        {{- end }}

        - alert: EvalfarmRegression
          expr: max by (job, project, profile) (evalfarm_project_regressed{ {{- $farm -}} }) > 0
          labels: { severity: warning }
          annotations:
            summary: {{ "The latest run of {{ $labels.project }} regressed. Open it in the studio." }}
        {{- range .Values.sweeps }}
        {{- if not .suspend }}
        {{- $finished := printf "evalfarm_project_finished_timestamp_seconds{%s, project=%q, profile=%q}" $farm .project (.profile | default "") }}
        {{- $hours := .missedAfterHours | default 30 }}

        - alert: EvalfarmSweepMissed
          expr: |-
            time() - max by (job) ({{ $finished }}) > {{ $hours }} * 3600
          labels: { severity: warning, sweep: {{ quote .name }} }
          annotations:
            summary: The sweep {{ .name }} has not completed for {{ $hours }} hours. Read the log of its last Job.

        - alert: EvalfarmSweepMissed
          expr: |-
            absent({{ $finished }})
          for: {{ $hours }}h
          labels: { severity: warning, sweep: {{ quote .name }} }
          annotations:
            summary: The sweep {{ .name }} has never completed. Has its project been pushed?
        {{- end }}
        {{- end }}
{{- end }}
