"""What every route gives: a stream of frames to a guest."""

import time
from abc import ABC, abstractmethod

from evalfarm.core.errors import RouteDown, SandboxRefused
from evalfarm.core.routes.address import Route
from evalfarm_guest import wire


class Stream(ABC):
    """A guest never ends a stream that is in use, so any end raises `RouteDown`."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self.frames = wire.Frames(wire.MAX_GREETING_BYTES)
        self.heard_at = time.monotonic()

    @abstractmethod
    async def send(self, data: bytes) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def _read(self) -> bytes:
        """Some bytes, as they come."""

    async def receive(self) -> bytes:
        """The next frame's payload. Raises `WireError` for one that is too large."""
        while (payload := self.frames.take()) is None:
            self.frames.feed(await self._read())
            self.heard_at = time.monotonic()
        return payload

    async def greet(self, token: str) -> None:
        await self.send(wire.pack((wire.VERSION, token)))
        match wire.unpack(await self.receive()):
            case (wire.VERSION, True):
                return
            case (wire.VERSION, False):
                raise self.broken("another sandbox answered")
            case (int(version), False):
                raise SandboxRefused(
                    f"the guest speaks protocol {version} and the farm {wire.VERSION}; "
                    "set EVALFARM_GUEST_IMAGE to the image of the farm's own version"
                )
        raise wire.WireError("a greeting that is not one")

    def broken(self, cause: object) -> RouteDown:
        return RouteDown(f"{self.route} broke: {str(cause) or type(cause).__name__}")
