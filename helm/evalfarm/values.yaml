# docs/farm.md explains these values by topic. values.schema.json refuses any other.
# Where a default says RELEASE, -evalfarm follows unless the release's name has that word already.

# The images that scripts/build-images makes: REGISTRY/evalfarm-NAME:TAG.
image:
  registry: localhost
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace. Sandboxes have sandboxes.pullSecrets.
  pullSecrets: []

# Names the farm's Redis keys and labels its sandboxes. Default: RELEASE.
farmId: ""

credentials:
  # A Secret with the keys token and read-token, and for the bundled servers valkey-password,
  # storage-access-key and storage-secret-key. Without it they are made on first install, and kept.
  existingSecret: ""

# Model and agent keys.
keys:
  # A Secret whose keys are variable names, such as ANTHROPIC_API_KEY. Workers get all of them.
  existingSecret: ""
  # The names that evals may put in a sandbox. null: all that the Secret holds at install or upgrade.
  secrets: null
  # Capture nodes open hostile pages, so they get only these, for the models that drive journeys.
  journeys:
    - ANTHROPIC_API_KEY
    - ANTHROPIC_BASE_URL
    - GEMINI_API_KEY
    - GOOGLE_API_KEY
    - GOOGLE_GEMINI_BASE_URL
    - OPENAI_API_KEY
    - OPENAI_BASE_URL
    - TYPESAFE_API_KEY
    - TYPESAFE_BASE_URL

# For all three services. Each service also has an `env` and `podAnnotations` of its own.
env: {}
podAnnotations: {}
podLabels: {}
volumes: []
volumeMounts: []
serviceAccount:
  # Such as the cloud role that may use the bucket.
  annotations: {}

scheduler:
  # One leads; any other serves the API and stands by.
  replicas: 1
  # Default: REGISTRY/evalfarm-services:TAG.
  image: ""
  # Agent name to the number of its attempts that may run at once, across the farm.
  agentLimits: {}
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    # Ending a run of 100,000 cases, the most that a run can have, takes 2 GB.
    limits: { memory: 6Gi }
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

worker:
  replicas: 2
  # Default: REGISTRY/evalfarm-services:TAG. Build on that image to add packages for evals to import.
  image: ""
  # Attempts at once, per worker.
  slots: 8
  # How long a stopping worker goes on with its attempts before it hands them back.
  drainSeconds: 900
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 4Gi }
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 10
    # A HorizontalPodAutoscaler's metrics.
    metrics:
      - type: Resource
        resource: { name: cpu, target: { type: Utilization, averageUtilization: 70 } }
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

captureNode:
  replicas: 1
  # Default: REGISTRY/evalfarm-capture-node:TAG.
  image: ""
  # Captures at once, per node.
  slots: 4
  drainSeconds: 120
  # Chromium's own sandbox. Without it the pod runs under the runtime's default seccomp profile.
  browserSandbox: true
  # That sandbox makes user namespaces, which the default profile forbids. Where Unconfined is not
  # allowed, name a profile that permits them: { type: Localhost, localhostProfile: chromium.json }.
  seccompProfile: { type: Unconfined }
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 6Gi }
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 10
    metrics:
      - type: Resource
        resource: { name: cpu, target: { type: Utilization, averageUtilization: 70 } }
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

sandboxes:
  # Workers can create any pod there, so keep nothing else in it. Default: RELEASE-sandboxes.
  namespace: ""
  createNamespace: true
  # For environments that name no image. Default: REGISTRY/evalfarm-sandbox:TAG.
  image: ""
  # Default: REGISTRY/evalfarm-guest:TAG.
  guestImage: ""
  # Names of Secrets in the sandboxes' namespace.
  pullSecrets: []
  # port-forward or direct. Default: direct with a runtime class, else port-forward.
  route: ""
  runtimeClassName: ""
  startTimeout: 10m
  # For environments that set no cpu or memory.
  resources:
    requests: { cpu: 100m, memory: 256Mi, ephemeral-storage: 64Mi }
    limits: { memory: 4Gi, ephemeral-storage: 10Gi }
  # A ResourceQuota's limits, such as { pods: 200, requests.cpu: 100 }.
  quota: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

networkPolicy:
  enabled: true
  # false leaves sandboxes only DNS and the destinations below.
  internet: true
  # Ranges that count as private, beside the standard ones: public addresses of your pods, nodes or API server.
  privateRanges: []
  # Further egress rules for sandboxes, such as a model gateway. network="none" gets none of them.
  destinations: []
  # Where the cluster's DNS answers.
  dns:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
      podSelector: { matchLabels: { k8s-app: kube-dns } }

service:
  type: ClusterIP
  port: 8750
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # A Secret with the host's certificate. Without TLS, tokens cross the network in the clear.
  tlsSecret: ""
  annotations: {}

externalRedis:
  # A Secret whose key `url` holds redis://... or rediss://... It takes the place of the bundled Valkey.
  existingSecret: ""

valkey:
  image: valkey/valkey:9.1.0
  size: 2Gi
  storageClassName: ""
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

externalS3:
  # It takes the place of the bundled SeaweedFS.
  bucket: ""
  prefix: ""
  region: us-east-1
  # For a store other than Amazon's.
  endpoint: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Without it the pods' cloud role is used.
  existingSecret: ""

storage:
  image: chrislusf/seaweedfs:4.18
  size: 50Gi
  storageClassName: ""
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

# Each runs a project that `evalfarm push` has sent.
sweeps: []
# - name: nightly
#   project: shop
#   schedule: "0 2 * * *"
#   profile: nightly          # this and the rest are optional
#   timeZone: Europe/Berlin
#   against: previous
#   args: [--max-cost=200]
#   suspend: false
#   missedAfterHours: 30      # for the alert EvalfarmSweepMissed

monitoring:
  # The first two need the Prometheus Operator.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboards:
    enabled: false
    labels: { grafana_dashboard: "1" }
