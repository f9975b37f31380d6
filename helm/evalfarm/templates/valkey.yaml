{{- if not .Values.externalRedis.existingSecret }}
{{- $this := list . "valkey" }}
{{- include "evalfarm.backing" (append $this 6379) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evalfarm.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "evalfarm.name" . }}-valkey
  # Lets an upgrade replace a pod that never became ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "evalfarm.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "evalfarm.labels" $this | nindent 8 }}
    spec:
      {{- include "evalfarm.pod" (list . .Values.valkey) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: valkey
          image: {{ quote .Values.valkey.image }}
          command: [valkey-server]
          args: [--dir, /data, --appendonly, "yes", --save, "", --maxmemory-policy, noeviction, --requirepass, $(REDISCLI_AUTH)]
          env:
            {{- include "evalfarm.fromSecret" (list "REDISCLI_AUTH" (include "evalfarm.credentials" .) "valkey-password") | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          # While it loads its file it listens, but answers with an error.
          startupProbe:
            exec: { command: [valkey-cli, -e, ping] }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          livenessProbe:
            exec: { command: [valkey-cli, -e, ping] }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          resources: {{ toJson .Values.valkey.resources }}
          securityContext: {{- include "evalfarm.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates: {{- include "evalfarm.claim" .Values.valkey | nindent 4 }}
{{- end }}
