{{/* (list $ VALUES): what every pod's spec has. */}}
{{- define "evalfarm.pod" -}}
{{- $ := first . -}}
# Kubernetes would otherwise set EVALFARM_PORT to the address of a Service named evalfarm.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "evalfarm.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end -}}

{{/* (list VARIABLE SECRET KEY) */}}
{{- define "evalfarm.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 }} }
{{- end -}}

{{/*
(dict "root" $ "args" ARGUMENTS ["files" CONFIGMAP]): the spec of a pod that runs one client command on this
farm. The ConfigMap holds the project that `helm test` runs.
*/}}
{{- define "evalfarm.client" -}}
{{- $ := .root -}}
{{- include "evalfarm.pod" (list $ $.Values.scheduler) }}
restartPolicy: Never
automountServiceAccountToken: false
containers:
  - name: client
    image: {{ $.Values.scheduler.image | default (include "evalfarm.image" (list $ "services")) | quote }}
    imagePullPolicy: {{ $.Values.image.pullPolicy }}
    args: {{ toJson .args }}
    workingDir: /project
    env:
      - name: EVALFARM_SERVER
        value: http://{{ include "evalfarm.name" $ }}-scheduler:{{ $.Values.service.port }}
      {{- include "evalfarm.fromSecret" (list "EVALFARM_TOKEN" (include "evalfarm.credentials" $) "token") | nindent 6 }}
    resources:
      requests: { cpu: 50m, memory: 128Mi }
      limits: { memory: 2Gi }
    securityContext: {{- include "evalfarm.containerSecurity" . | nindent 6 }}
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
      - { name: project, mountPath: /project }
      {{- if .files }}
      # One by one, since a mounted folder would hold links.
      - { name: files, mountPath: /project/evalfarm.toml, subPath: evalfarm.toml }
      - { name: files, mountPath: /project/smoke_eval.py, subPath: smoke_eval.py }
      {{- end }}
volumes:
  - { name: tmp, emptyDir: {} }
  - { name: project, emptyDir: {} }
  {{- with .files }}
  - { name: files, configMap: { name: {{ . }} } }
  {{- end }}
{{- end -}}

{{/* (list $ COMPONENT PORT): the Service of a bundled server, and the policy that keeps it to the farm. */}}
{{- define "evalfarm.backing" -}}
{{- $ := first . -}}
apiVersion: v1
kind: Service
metadata: {{- include "evalfarm.metadata" (initial .) | nindent 2 }}
spec:
  selector: {{- include "evalfarm.labels" (initial .) | nindent 4 }}
  ports:
    - port: {{ last . }}
{{- if $.Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "evalfarm.metadata" (initial .) | nindent 2 }}
spec:
  podSelector: {{- include "evalfarm.selector" (initial .) | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {{- include "evalfarm.selector" (list $ "scheduler" "worker" "capture-node") | nindent 12 }}
      ports:
        - port: {{ last . }}
{{- end }}
{{- end -}}

{{/* A bundled server's claim. It outlives the release. */}}
{{- define "evalfarm.claim" -}}
- metadata: { name: data }
  spec:
    accessModes: [ReadWriteOnce]
    resources:
      requests: { storage: {{ .size | quote }} }
    {{- with .storageClassName }}
    storageClassName: {{ quote . }}
    {{- end }}
{{- end -}}
