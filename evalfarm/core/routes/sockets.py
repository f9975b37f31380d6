"""The routes that are plain sockets: a Unix socket on this machine, or TCP to a pod's address."""

import asyncio
import socket
from typing import Self

from evalfarm.core.errors import RouteDown
from evalfarm.core.routes.address import Route
from evalfarm.core.routes.stream import Stream
from evalfarm_guest import wire


class SocketStream(Stream):
    def __init__(self, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(route)
        self._reader, self._writer = reader, writer

    @classmethod
    async def open(cls, route: Route) -> Self:
        try:
            if route.kind == "socket":
                ends = await asyncio.open_unix_connection(f"\0{route.target}", limit=wire.CHUNK_BYTES)
            else:
                ends = await asyncio.open_connection(route.target, wire.PORT, limit=wire.CHUNK_BYTES)
                _notice_silent_loss(ends[1].get_extra_info("socket"))
        except OSError as error:
            raise RouteDown(f"{route} cannot be opened: {error}") from None
        return cls(route, *ends)

    async def send(self, data: bytes) -> None:
        if self._writer.is_closing():
            raise self.broken("it was closed")
        try:
            self._writer.write(data)
            await self._writer.drain()
        except OSError as error:
            raise self.broken(error) from None

    async def close(self) -> None:
        self._writer.transport.abort()

    async def _read(self) -> bytes:
        try:
            data = await self._reader.read(wire.CHUNK_BYTES)
        except OSError as error:
            raise self.broken(error) from None
        if not data:
            raise self.broken("it was closed")
        return data


def _notice_silent_loss(connection: socket.socket) -> None:
    """Without this, a node that vanishes would look like an app that hangs."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in ((socket.TCP_KEEPIDLE, 10), (socket.TCP_KEEPINTVL, 5), (socket.TCP_KEEPCNT, 3)):
        connection.setsockopt(socket.IPPROTO_TCP, option, value)
