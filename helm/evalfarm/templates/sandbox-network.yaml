{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $namespace := include "evalfarm.sandboxNamespace" $ }}
{{- /* Private, shared, link-local and reserved ranges, which hold the clouds' metadata addresses, and Azure's own. */}}
{{- $private4 := list "10.0.0.0/8" "100.64.0.0/10" "127.0.0.0/8" "168.63.129.16/32" "169.254.0.0/16" "172.16.0.0/12"
  "192.0.0.0/24" "192.168.0.0/16" "198.18.0.0/15" "224.0.0.0/3" }}
{{- /* The last two are IPv6's ways to write an IPv4 address. */}}
{{- $private6 := list "fc00::/7" "fe80::/10" "ff00::/8" "64:ff9b::/32" "2002::/16" }}
{{- range .privateRanges }}
  {{- if contains ":" . }}{{ $private6 = append $private6 . }}{{ else }}{{ $private4 = append $private4 . }}{{ end }}
{{- end }}
# For every pod in the namespace: nothing leaves, and only workers and capture nodes reach the guest.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "evalfarm.metadata" (list $ "sandbox" $namespace) | nindent 2 }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ quote $.Release.Namespace }} }
          podSelector: {{- include "evalfarm.selector" (list $ "worker" "capture-node") | nindent 12 }}
      ports:
        - port: 47750
---
# The way out, for environments whose network is "internet".
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "evalfarm.metadata" (list $ "sandbox-internet" $namespace) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      evalfarm/farm: {{ include "evalfarm.farmId" $ | quote }}
      evalfarm/network: internet
  policyTypes: [Egress]
  egress:
    - to: {{ toJson .dns }}
      ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    {{- if .internet }}
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: {{ toJson $private4 }} }
        - ipBlock: { cidr: "::/0", except: {{ toJson $private6 }} }
    {{- end }}
    {{- range .destinations }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
