# What the tests add to scripts/dev-farm.yaml. With so few slots, every pod gets work.
worker: { slots: 3, drainSeconds: 15 }
captureNode: { slots: 1 }
keys: { existingSecret: keys }
sweeps:
  - { name: nightly, project: swept, profile: nightly, schedule: "0 0 29 2 *" }
