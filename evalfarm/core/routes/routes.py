"""Opens routes, and owns the connections that they carry."""

import asyncio
import contextlib
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, Self

from evalfarm.core.errors import RouteDown
from evalfarm.core.routes.address import RelayAddress, Route
from evalfarm.core.routes.relay import Relay
from evalfarm.core.routes.sockets import SocketStream
from evalfarm.core.routes.stream import Stream
from evalfarm.core.settings import Settings
from evalfarm.core.tasks import cancel
from evalfarm_guest import wire

if TYPE_CHECKING:
    from evalfarm.core.cluster import Cluster

_OPEN_SECONDS = 30


class Routes:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stack = contextlib.AsyncExitStack()
        self._cluster: Cluster | None = None
        self._opening_cluster = asyncio.Lock()
        # Not a task group: one connection's fault must not end the service that holds the routes.
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        if (self._settings.sandbox, self._settings.route) == ("kubernetes", "port-forward"):
            await self.cluster()
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.sleep(0)  # A task that is cancelled before its first step would close nothing.
        await cancel(*self._tasks)
        await self._stack.aclose()

    async def cluster(self) -> "Cluster":
        from evalfarm.core.cluster import open_cluster

        async with self._opening_cluster:
            self._cluster = self._cluster or await self._stack.enter_async_context(
                open_cluster(self._settings)
            )
            return self._cluster

    async def open(self, route: Route, token: str) -> Stream:
        """One attempt at a stream on which the guest has accepted the token."""
        try:
            async with asyncio.timeout(_OPEN_SECONDS):
                stream = await self._connect(route)
                try:
                    await stream.greet(token)
                except BaseException:
                    self._spawn(stream.close())
                    raise
        except TimeoutError:
            raise RouteDown(f"{route} did not open in {_OPEN_SECONDS} s") from None
        return stream

    async def open_relay(self, relay: RelayAddress) -> Relay:
        """A stream for a connection that is yet to be dialled."""
        try:
            return Relay(await self.open(relay.route, relay.token), self._spawn)
        except wire.WireError as error:
            raise RouteDown(f"{relay.route} broke: the guest sent {error}") from None

    async def dial(
        self, relay: RelayAddress, host: str, port: int
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Connects to an address as the sandbox sees it. Raises `DialFailed` or `RouteDown`."""
        return await (await self.open_relay(relay)).dial(host, port)

    async def _connect(self, route: Route) -> Stream:
        if route.kind != "port-forward":
            return await SocketStream.open(route)
        from evalfarm.core.routes.port_forward import PortForwardStream

        return await PortForwardStream.open(route, await self.cluster())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
