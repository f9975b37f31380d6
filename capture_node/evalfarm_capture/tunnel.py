"""A context's proxy: a SOCKS5 listener that carries all of a page's traffic into one sandbox.

A context's proxy is fixed when the context is made, so the listener exists first, and refuses every
connection until it is bound to a sandbox. It never dials anything itself.
"""

import asyncio
import contextlib
import ipaddress
from collections.abc import Coroutine
from typing import Any, NoReturn, Self

from evalfarm.core.errors import RouteDown
from evalfarm.core.routes import DialFailed
from evalfarm.core.tasks import alongside, cancel
from evalfarm_capture import metrics
from evalfarm_capture.streams import Streams

_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_NAME, _ADDRESS_BYTES = 3, {1: 4, 4: 16}
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 5))
_CHUNK_BYTES = 256 * 1024
_BYTES_IN, _BYTES_OUT = metrics.TUNNEL_BYTES.labels("in"), metrics.TUNNEL_BYTES.labels("out")


class Tunnel:
    def __init__(self) -> None:
        self._server: asyncio.Server
        self._streams: Streams | None = None
        self._connections: set[asyncio.Task[None]] = set()
        self._fault: Exception | None = None
        self._broken = asyncio.Event()

    @classmethod
    async def listen(cls) -> Self:
        tunnel = cls()
        tunnel._server = await asyncio.start_server(tunnel._accept, "127.0.0.1", 0, backlog=512)
        return tunnel

    @property
    def proxy(self) -> str:
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def bind(self, streams: Streams) -> None:
        self._streams = streams

    async def breaks(self) -> NoReturn:
        """Waits until the route fails any connection, and raises why."""
        await self._broken.wait()
        assert self._fault
        raise self._fault

    async def verify(self) -> None:
        """Raises if the route has failed the page, or is about to fail a connection that it waits for."""
        if self._streams:
            await self._streams.all_open()
        if self._broken.is_set():
            await self.breaks()

    async def close(self) -> None:
        self._streams = None
        self._server.close()
        await cancel(*self._connections)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._streams is None:
            return writer.transport.abort()
        connection = asyncio.create_task(self._guarded(self._carry(self._streams, reader, writer)))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        return connection.add_done_callback(lambda _: writer.close())

    async def _guarded(self, carrying: Coroutine[Any, Any, None]) -> None:
        try:
            await carrying
        except (asyncio.IncompleteReadError, ConnectionError):
            pass  # the browser gave up on the request
        except Exception as error:
            # Known before the browser sees its connection end, so no picture can show the damage.
            metrics.TUNNEL_ERRORS.inc()
            self._fault = self._fault or (error if isinstance(error, RouteDown) else RouteDown(repr(error)))
            self._broken.set()

    async def _carry(
        self, streams: Streams, from_page: asyncio.StreamReader, to_page: asyncio.StreamWriter
    ) -> None:
        try:
            from_app, to_app = await streams.dial(*await _destination(from_page, to_page))
        except DialFailed:
            return to_page.write(_REFUSED)
        to_page.write(_GRANTED)

        async def upstream() -> None:
            with contextlib.suppress(ConnectionError):
                while data := await from_page.read(_CHUNK_BYTES):
                    _BYTES_OUT.inc(len(data))
                    to_app.write(data)
                    await to_app.drain()
            if from_page.at_eof() or from_page.exception():
                raise ConnectionAbortedError  # Chromium never half-closes

        with contextlib.closing(to_app):
            async with alongside(upstream()):
                while data := await from_app.read(_CHUNK_BYTES):
                    _BYTES_IN.inc(len(data))
                    to_page.write(data)
                    await to_page.drain()
        return None


async def _destination(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    """The SOCKS5 handshake, up to the answer."""
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    request = await reader.readexactly(4)
    if request[:3] != _CONNECT or request[3] not in (_NAME, *_ADDRESS_BYTES):
        raise ConnectionAbortedError
    if request[3] == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode(errors="replace").strip("[]")
    else:
        host = str(ipaddress.ip_address(await reader.readexactly(_ADDRESS_BYTES[request[3]])))
    return host, int.from_bytes(await reader.readexactly(2))
