"""A run's events, across dropped connections and restarts of the scheduler."""

import asyncio
import time
from collections.abc import Callable

import aiohttp
from pydantic import ValidationError

from evalfarm.core.events import EVENT, Ended, Event
from evalfarm_cli.client.transport import Transport
from evalfarm_cli.errors import FarmAway, Missing

#: How long the farm may stay out of reach. An upgrade has to fit.
_PATIENCE_SECONDS = 600
#: How long it may be out of reach before that is worth a line.
_QUIET_SECONDS = 3
_PAUSE_SECONDS = 0.25
#: The scheduler pings a quiet stream well within this.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=60)


class Decoder:
    """Reads server-sent events from pieces of any size. The cursor moves only past whole events."""

    def __init__(self, cursor: str | None = None) -> None:
        self.cursor = cursor
        self._line = bytearray()
        self._id = cursor
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> list[Event]:
        events = []
        for part in piece.splitlines(keepends=True):
            self._line += part
            if part.endswith(b"\n"):
                if event := self._read(bytes(self._line.rstrip(b"\r\n"))):
                    events.append(event)
                self._line.clear()
        return events

    def _read(self, line: bytes) -> Event | None:
        name, _, value = line.partition(b":")
        if name == b"id":
            self._id = value.strip().decode()
        elif name == b"data":
            self._data.append(value)
        elif not line:
            data, self._data, self.cursor = b"\n".join(self._data), [], self._id
            try:
                return EVENT.validate_json(data)
            except ValidationError:  # a ping, or a kind of event that a newer farm has added
                return None
        return None


async def read_events(
    transport: Transport, run: str, show: Callable[[list[Event]], None], warn: Callable[[str], None]
) -> None:
    """Hands `show` each event once, in order, and returns after the last."""
    cursor: str | None = None
    heard_at, warned = time.monotonic(), False
    while True:
        decoder = Decoder(cursor)
        headers = {"Last-Event-ID": cursor} if cursor else {}
        try:
            async with transport.open(
                "GET", f"runs/{run}/events", headers=headers, timeout=_TIMEOUT
            ) as response:
                async for piece in response.content.iter_any():
                    if warned:
                        warn("the farm is back")
                    heard_at, warned = time.monotonic(), False
                    events = decoder.feed(piece)
                    cursor = decoder.cursor
                    show(events)
                    if any(isinstance(event, Ended) for event in events):
                        return
        except (FarmAway, Missing) as error:  # some proxies answer 404 while the scheduler is away
            away = time.monotonic() - heard_at
            if transport.address.socket or away > _PATIENCE_SECONDS:
                raise
            if (
                away > _QUIET_SECONDS
                and not warned
                and isinstance(error.__cause__, aiohttp.ClientConnectorError | None)
            ):
                warn(f"{error}; trying again for {_PATIENCE_SECONDS // 60} minutes")
                warned = True
        await asyncio.sleep(_PAUSE_SECONDS)
