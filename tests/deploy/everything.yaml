# Values that switch on every part of the chart.
image: { registry: registry.example.com/team/, tag: "7", pullSecrets: [pull] }
farmId: big
keys: { existingSecret: keys, secrets: [ANTHROPIC_API_KEY, GITHUB_TOKEN] }
env: { EVALFARM_LEASE: 30s, EVALFARM_BODY_MEMORY_MIB: 1000000 }
podLabels: { team: evals, app.kubernetes.io/component: ignored }
volumes: [{ name: authorities, configMap: { name: authorities } }]
volumeMounts: [{ name: authorities, mountPath: /authorities }]
scheduler:
  replicas: 2
  agentLimits: { claude-code: 20, codex: 5 }
  env: { EVALFARM_UI: false }
  nodeSelector: { pool: system }
worker:
  slots: 50
  drainSeconds: 3600
  env: { EVALFARM_LEASE: 45s }
  resources: { requests: { cpu: 2 } }
  autoscaling: { enabled: true, minReplicas: 2, maxReplicas: 40 }
captureNode:
  replicas: 3
  slots: 6
  seccompProfile: { type: Localhost, localhostProfile: chromium.json }
  nodeSelector: { pool: capture }
  tolerations: [{ key: capture, operator: Exists }]
  priorityClassName: high
sandboxes:
  namespace: evalfarm-sandboxes
  createNamespace: false
  runtimeClassName: gvisor
  pullSecrets: [one, two]
  quota: { pods: 200, requests.memory: 400Gi, count/configmaps: 1000000 }
  podAnnotations: { note: "a: b" }
  nodeSelector: { pool: sandboxes }
  tolerations: [{ key: sandbox, operator: Exists }]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{ matchExpressions: [{ key: spot, operator: DoesNotExist }] }]
  priorityClassName: low
networkPolicy:
  privateRanges: [203.0.113.0/24, "2001:db8:1::/48"]
  destinations:
    - to: [{ ipBlock: { cidr: 10.9.0.7/32 } }]
      ports: [{ port: 4000 }]
ingress: { enabled: true, className: nginx, host: evals.example.com, tlsSecret: certificate }
valkey: { storageClassName: fast }
sweeps:
  - { name: nightly, project: shop, profile: nightly, schedule: "0 2 * * *", timeZone: Europe/Berlin }
  - name: weekly
    project: Bob's "café"
    schedule: "@weekly"
    against: previous:nightly
    args: [--max-cost=200]
    missedAfterHours: 180
  - { name: paused, project: old, schedule: "@daily", suspend: true }
monitoring:
  podMonitor: { enabled: true, labels: { release: prometheus } }
  alerts: { enabled: true }
  dashboards: { enabled: true }
