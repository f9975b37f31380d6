{{- if not .Values.externalS3.bucket }}
{{- $this := list . "storage" }}
{{- $name := printf "%s-storage" (include "evalfarm.name" .) }}
{{- include "evalfarm.backing" (append $this 8333) }}
---
# SeaweedFS opens a gRPC port beside S3, through which anyone could add an identity. This makes it demand a
# client certificate, from an authority whose key is thrown away.
apiVersion: v1
kind: Secret
metadata: {{- include "evalfarm.metadata" $this | nindent 2 }}
{{- with (lookup "v1" "Secret" .Release.Namespace $name).data }}
data: {{ toJson . }}
{{- else }}
{{- $authority := genCAWithKey $name 36500 (genPrivateKey "ecdsa") }}
{{- /* Signed by another, so that the server's own key opens nothing either. */}}
{{- $server := genSignedCertWithKey $name nil nil 36500 (genCAWithKey $name 36500 (genPrivateKey "ecdsa")) (genPrivateKey "ecdsa") }}
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $server.Cert }}
  tls.key: {{ b64enc $server.Key }}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evalfarm.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "evalfarm.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "evalfarm.labels" $this | nindent 8 }}
    spec:
      {{- include "evalfarm.pod" (list . .Values.storage) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: storage
          image: {{ quote .Values.storage.image }}
          command: [weed, -logtostderr, server]
          args:
            - -dir=/data
            # Only S3 checks who is asking, so the other servers stay on loopback.
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.iam=false
            - -s3.port.iceberg=0
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=256
            - -volume.max=0
            - -volume.preStopSeconds=0
          workingDir: /data
          env:
            {{- include "evalfarm.storageKeys" . | nindent 12 }}
            - { name: WEED_GRPC_CA, value: /certificates/ca.crt }
            - { name: WEED_GRPC_S3_CERT, value: /certificates/tls.crt }
            - { name: WEED_GRPC_S3_KEY, value: /certificates/tls.key }
            - { name: WEED_MASTER_VOLUME_GROWTH_COPY_1, value: "1" }
          ports:
            - { name: s3, containerPort: 8333 }
          startupProbe:
            httpGet: { path: /healthz, port: s3 }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          livenessProbe:
            httpGet: { path: /healthz, port: s3 }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          resources: {{ toJson .Values.storage.resources }}
          securityContext: {{- include "evalfarm.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: certificates, mountPath: /certificates }
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: certificates, secret: { secretName: {{ $name }} } }
  volumeClaimTemplates: {{- include "evalfarm.claim" .Values.storage | nindent 4 }}
{{- end }}
