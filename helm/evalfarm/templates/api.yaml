apiVersion: v1
kind: Service
metadata:
  {{- include "evalfarm.metadata" (list . "scheduler") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "evalfarm.labels" (list . "scheduler") | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "evalfarm.metadata" (list $ "scheduler") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - { hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }} }
  {{- end }}
  rules:
    - host: {{ required "ingress.enabled needs ingress.host, the name that clients will use" .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "evalfarm.name" $ }}-scheduler, port: { name: http } }
{{- end }}
{{- end }}
