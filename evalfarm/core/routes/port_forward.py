"""The route through the API server: Kubernetes' channel framing, over a websocket."""

import contextlib
from typing import Self

import aiohttp

from evalfarm.core.cluster import Cluster, ClusterDown, ClusterRefused
from evalfarm.core.errors import RouteDown
from evalfarm.core.routes.address import Route
from evalfarm.core.routes.stream import Stream
from evalfarm_guest import wire

_DATA, _ERROR = b"\0", b"\1"
#: Load balancers cut quiet streams. A ping that gets no answer within the same time ends the stream.
_QUIET_SECONDS = 15


class PortForwardStream(Stream):
    def __init__(self, route: Route, websocket: aiohttp.ClientWebSocketResponse) -> None:
        super().__init__(route)
        self._websocket = websocket
        self._unopened = {_DATA, _ERROR}

    @classmethod
    async def open(cls, route: Route, cluster: Cluster) -> Self:
        try:
            return cls(route, await cluster.port_forward(route.target, wire.PORT))
        except (ClusterDown, ClusterRefused) as error:
            raise RouteDown(f"{route} cannot be opened: {error}") from None

    async def send(self, data: bytes) -> None:
        try:
            await self._websocket.send_bytes(_DATA + data)
        except (aiohttp.ClientError, OSError) as error:
            raise self.broken(error) from None

    async def close(self) -> None:
        await self._websocket.close()

    async def _read(self) -> bytes:
        while True:
            message = await self._message()
            channel, data = message[:1], message[1:]
            if channel in self._unopened:  # Each channel opens with the port's number.
                self._unopened.remove(channel)
                data = data[2:]
            if data and channel == _ERROR:
                raise self.broken(data.decode(errors="replace"))
            if data:
                return data

    async def _message(self) -> bytes:
        try:
            while True:
                message = await self._next()
                if message.type is aiohttp.WSMsgType.BINARY:
                    return bytes(message.data)
                if message.type is aiohttp.WSMsgType.PING:
                    await self._websocket.pong(message.data)
                elif message.type is not aiohttp.WSMsgType.PONG:
                    raise self.broken("it was closed")
        except (aiohttp.ClientError, OSError) as error:
            raise self.broken(error) from None

    async def _next(self) -> aiohttp.WSMessage:
        with contextlib.suppress(TimeoutError):
            return await self._websocket.receive(_QUIET_SECONDS)
        await self._websocket.ping()
        return await self._websocket.receive(_QUIET_SECONDS)
