"""A capture node's metrics."""

from prometheus_client import Counter, Gauge, Histogram

CAPTURES = Counter("evalfarm_captures", "Shots, by how they ended.", ["result"])
STAGE = Histogram(
    "evalfarm_capture_stage_seconds",
    "Time that a shot spent in a stage.",
    ["stage"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300),
)
SLOTS = Gauge("evalfarm_capture_slots", "Shots that this node can take at once.")
SLOTS_IN_USE = Gauge("evalfarm_capture_slots_in_use", "Shots that this node is taking.")
BROWSER_RESTARTS = Counter("evalfarm_browser_restarts", "Times that the browser died or hung.")
TUNNEL_BYTES = Counter("evalfarm_tunnel_bytes", "Bytes from (in) and to (out) sandboxes.", ["direction"])
TUNNEL_ERRORS = Counter("evalfarm_tunnel_errors", "Routes to a sandbox that broke or could not be opened.")
UPLOAD_BYTES = Counter("evalfarm_upload_bytes", "Bytes of pictures written to the store.")
UPLOAD_ERRORS = Counter("evalfarm_upload_errors", "Pictures that the store did not take, past its retries.")

# A series that first appears with the value 1 has no rate.
for _result in ("saved", "failed", "void", "error", "not_ready"):
    CAPTURES.labels(_result)
