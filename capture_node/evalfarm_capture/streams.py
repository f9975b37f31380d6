"""Streams into sandboxes, kept for the next connection: through the API server, each takes a handshake."""

import asyncio
import contextlib
import functools

from evalfarm.core.errors import RouteDown
from evalfarm.core.routes import Relay, RelayAddress, Routes
from evalfarm.core.tasks import cancel

#: As many as four pages of one app hold.
_MOST_SPARES = 32
_SPARE_SECONDS = 10

Opening = asyncio.Future[Relay]


class StreamPool:
    """Spare streams, by sandbox. None carries a connection, so the app sees nothing of them."""

    def __init__(self, routes: Routes) -> None:
        self.routes = routes
        self._spares: dict[RelayAddress, dict[Opening, asyncio.TimerHandle]] = {}

    def to(self, relay: RelayAddress) -> "Streams":
        """The streams of one shot. The first is opened while the browser gets ready."""
        if relay not in self._spares:
            self._stock(relay, asyncio.create_task(self.routes.open_relay(relay)))
        return Streams(self, relay)

    def give_back(self, relay: RelayAddress, stream: Relay) -> None:
        if len(self._spares.get(relay, ())) < _MOST_SPARES:
            self._stock(relay, spare := Opening())
            spare.set_result(stream)
        else:
            stream.close()

    def take(self, relay: RelayAddress, spare: Opening | None = None) -> Opening | None:
        """A spare, by default the oldest."""
        if not (spares := self._spares.get(relay)):
            return None
        spare = spare or next(iter(spares))
        spares.pop(spare).cancel()
        if not spares:
            del self._spares[relay]
        return spare

    async def aclose(self) -> None:
        spares = [(relay, spare) for relay, stock in self._spares.items() for spare in stock]
        for relay, spare in spares:
            self._drop(relay, spare)
        await cancel(*(spare for _, spare in spares))

    def _stock(self, relay: RelayAddress, spare: Opening) -> None:
        expiry = asyncio.get_running_loop().call_later(_SPARE_SECONDS, self._drop, relay, spare)
        self._spares.setdefault(relay, {})[spare] = expiry

    def _drop(self, relay: RelayAddress, spare: Opening) -> None:
        self.take(relay, spare)
        if not spare.cancel() and not spare.exception():
            spare.result().close()


class Streams:
    def __init__(self, pool: StreamPool, relay: RelayAddress) -> None:
        self._pool = pool
        self._relay = relay
        self._opening = 0
        self._all_open = asyncio.Event()

    async def dial(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Raises `DialFailed` if nothing is there, and `RouteDown` if the farm is at fault."""
        free = functools.partial(self._pool.give_back, self._relay)
        if spare := self._pool.take(self._relay):
            with contextlib.suppress(RouteDown):  # it may have died while it waited
                return await (await self._opened(spare)).dial(host, port, free)
        stream = await self._opened(asyncio.create_task(self._pool.routes.open_relay(self._relay)))
        return await stream.dial(host, port, free)

    async def all_open(self) -> None:
        """Waits until no connection of the page's is waiting for the route."""
        while self._opening:
            self._all_open.clear()
            await self._all_open.wait()

    async def probe(self) -> None:
        """Raises `RouteDown` unless the route works now."""
        (await self._pool.routes.open_relay(self._relay)).close()

    async def _opened(self, opening: Opening) -> Relay:
        self._opening += 1
        try:
            return await opening
        finally:
            self._opening -= 1
            self._all_open.set()
