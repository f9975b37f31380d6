{{- /* The scheduler, the workers and the capture nodes. */ -}}
{{- range $component, $values := dict "scheduler" .Values.scheduler "worker" .Values.worker "capture-node" .Values.captureNode }}
{{- $this := list $ $component }}
{{- $browses := eq $component "capture-node" }}
{{- $serves := eq $component "scheduler" }}
{{- $scales := dig "autoscaling" "enabled" false $values }}
{{- $annotations := mergeOverwrite (deepCopy $.Values.podAnnotations) $values.podAnnotations }}
{{- /* An upgrade restarts the pods that hold keys, if the keys have changed. */}}
{{- if and $.Values.keys.existingSecret (not $serves) }}
  {{- with lookup "v1" "Secret" $.Release.Namespace $.Values.keys.existingSecret }}
    {{- $_ := set $annotations "evalfarm/keys-version" .metadata.resourceVersion }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "evalfarm.metadata" $this | nindent 2 }}
spec:
  {{- if not $scales }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 50% }
  selector:
    matchLabels: {{- include "evalfarm.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{ include "evalfarm.labels" $this | fromYaml | mergeOverwrite (deepCopy $.Values.podLabels) | toJson }}
      annotations: {{ toJson $annotations }}
    spec:
      {{- include "evalfarm.pod" (list $ $values) | nindent 6 }}
      serviceAccountName: {{ include "evalfarm.name" $ }}-{{ $component }}
      # The drain, and then time to hand back what is left and delete its sandboxes.
      terminationGracePeriodSeconds: {{ add ($values.drainSeconds | default 0) 30 }}
      containers:
        - name: {{ $component }}
          image: {{ $values.image | default (include "evalfarm.image" (list $ ($browses | ternary "capture-node" "services"))) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $component }}]
          env: {{- include "evalfarm.env" (list $ $component $values) | nindent 12 }}
          {{- if and (eq $component "worker") $.Values.keys.existingSecret }}
          envFrom:
            - secretRef: { name: {{ quote $.Values.keys.existingSecret }} }
          {{- end }}
          ports:
            - { name: metrics, containerPort: 9750 }
            {{- if $serves }}
            - { name: http, containerPort: 8750 }
            {{- end }}
          # /healthz is answered by the service's own event loop. It does not ask Redis or the store,
          # whose outage a restart would only make worse.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 10
          {{- if $serves }}
          # Goes on serving until the Service has stopped sending clients here.
          lifecycle:
            preStop:
              exec: { command: [sleep, "3"] }
          {{- end }}
          resources: {{ toJson $values.resources }}
          securityContext:
            {{- include "evalfarm.containerSecurity" $ | nindent 12 }}
            {{- if $values.browserSandbox }}
            seccompProfile: {{ toJson $values.seccompProfile }}
            {{- end }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $browses }}
            - { name: shared-memory, mountPath: /dev/shm }
            {{- end }}
            {{- range $.Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if $browses }}
        - { name: shared-memory, emptyDir: { medium: Memory } }
        {{- end }}
        {{- range $.Values.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "evalfarm.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "evalfarm.name" $ }}-{{ $component }} }
  minReplicas: {{ $values.autoscaling.minReplicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics: {{ toJson $values.autoscaling.metrics }}
  # An attempt that is handed back is paid for twice, so shrink slowly.
  behavior:
    scaleDown: { stabilizationWindowSeconds: 900 }
{{- end }}
{{- end }}
