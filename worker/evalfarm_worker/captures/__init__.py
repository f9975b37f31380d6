"""The worker's side of `c.capture`."""

from evalfarm_worker.captures.calls import Captures

__all__ = ["Captures"]
