# The development farm: two workers and two capture nodes, small enough for two cores.
image:
  tag: dev
  pullPolicy: Never
scheduler:
  resources: &small
    requests: { cpu: 20m }
worker:
  replicas: 2
  drainSeconds: 20
  resources: *small
captureNode:
  replicas: 2
  drainSeconds: 20
  resources: *small
sandboxes:
  resources:
    requests: { cpu: 10m, memory: 32Mi }
valkey:
  image: localhost/evalfarm-valkey:dev
  resources: *small
storage:
  image: localhost/evalfarm-storage:dev
  resources: *small
