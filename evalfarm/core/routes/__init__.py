"""Routes: byte streams to a sandbox's guest, and TCP connections through it."""

from evalfarm.core.routes.address import RelayAddress, Route
from evalfarm.core.routes.relay import DialFailed, Relay
from evalfarm.core.routes.routes import Routes
from evalfarm.core.routes.stream import Stream

__all__ = ["DialFailed", "Relay", "RelayAddress", "Route", "Routes", "Stream"]
