apiVersion: v1
kind: Pod
metadata:
  name: sample-{{ .Release.Name }}
  labels:
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
    inspect/service: default
spec:
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  enableServiceLinks: false
  containers:
    - name: default
      image: {{ .Values.image }}
      imagePullPolicy: Never
      command: [sleep, infinity]
      workingDir: /tmp
