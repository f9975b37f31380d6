"""What a worker tells Prometheus."""

from prometheus_client import Gauge, Histogram

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600)

SLOTS = Gauge("evalfarm_worker_slots", "Jobs that this worker can run at once.")
SLOTS_IN_USE = Gauge("evalfarm_worker_slots_in_use", "Jobs that this worker is running.")
QUEUE_WAIT = Histogram(
    "evalfarm_attempt_queue_wait_seconds", "From a job's release to its claim.", buckets=_SECONDS
)
SANDBOX_START = Histogram(
    "evalfarm_sandbox_start_seconds", "From asking for a sandbox to reaching its guest.", buckets=_SECONDS
)
PHASE = Histogram("evalfarm_attempt_phase_seconds", "A try's time per phase.", ["phase"], buckets=_SECONDS)
