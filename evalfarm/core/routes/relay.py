"""A TCP connection from inside a sandbox, carried on a stream that it has to itself until it is closed."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from typing import Any

from evalfarm.core.errors import RouteDown
from evalfarm.core.routes.stream import Stream
from evalfarm.core.tasks import first_of, task_group, wait_for
from evalfarm.errors import EvalfarmError
from evalfarm_guest import wire

Spawn = Callable[[Coroutine[Any, Any, None]], None]

_HIGH_WATER_BYTES = 256 * 1024
#: How long a closed connection may take to send the rest of what was written to it.
_FLUSH_SECONDS = 10


class DialFailed(EvalfarmError):
    """The guest answered that it cannot connect to the address. The route is sound."""


class Relay:
    """A stream that the guest has accepted. It carries one connection at a time."""

    def __init__(self, stream: Stream, spawn: Spawn) -> None:
        self._stream = stream
        self._spawn = spawn

    async def dial(
        self, host: str, port: int, on_free: "Callable[[Relay], None] | None" = None
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Connects. When the app closes, the reader ends; when the route breaks, it raises `RouteDown`.

        After a connection that has left nothing on the stream, `on_free` gets the relay. Else it is closed.
        """
        free = functools.partial(on_free or Relay.close, self)
        try:
            await self._connect(host[:255], port)
        except DialFailed:
            free()
            raise
        except BaseException:
            self.close()
            raise
        reader = asyncio.StreamReader(limit=_HIGH_WATER_BYTES)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport = _Transport(self._stream, protocol)
        protocol.connection_made(transport)
        self._spawn(transport.carry(free))
        return reader, asyncio.StreamWriter(transport, protocol, reader, asyncio.get_running_loop())

    def close(self) -> None:
        self._spawn(self._stream.close())

    async def _connect(self, host: str, port: int) -> None:
        await self._stream.send(wire.pack((host, port)))
        try:
            refusal = wire.unpack(await self._stream.receive())
        except wire.WireError as error:
            raise self._stream.broken(f"the guest sent {error}") from None
        if refusal is not None:
            raise DialFailed(f"{host}:{port}: {refusal}")
        self._stream.frames.limit = wire.CHUNK_BYTES


class _Transport(asyncio.Transport):
    def __init__(self, stream: Stream, protocol: asyncio.Protocol) -> None:
        super().__init__()
        self._stream = stream
        self._protocol = protocol
        self._unsent = bytearray()
        self._writing_paused = self._ended = False
        self._written, self._reading, self._closing, self._aborted = (asyncio.Event() for _ in range(4))
        self._reading.set()

    def write(self, data: "bytes | bytearray | memoryview[Any]") -> None:
        if data and not self._ended and not self.is_closing():
            for piece in wire.chunks(bytes(data)):
                self._unsent += wire.frame(bytes(piece))
            self._written.set()
            if len(self._unsent) > _HIGH_WATER_BYTES and not self._writing_paused:
                self._writing_paused = True
                self._protocol.pause_writing()

    def can_write_eof(self) -> bool:
        return True

    def write_eof(self) -> None:
        if not self._ended and not self.is_closing():
            self._ended = True
            self._unsent += wire.frame(b"")
            self._written.set()

    def pause_reading(self) -> None:
        if not self.is_closing():
            self._reading.clear()

    def resume_reading(self) -> None:
        self._reading.set()

    def is_closing(self) -> bool:
        return self._closing.is_set()

    def close(self) -> None:
        self._closing.set()
        self._written.set()
        self._reading.set()

    def abort(self) -> None:
        self.close()
        self._aborted.set()

    async def carry(self, free: Callable[[], None]) -> None:
        fault: RouteDown | None = None
        is_clean = False
        try:
            is_clean = await first_of(self._both_ways(), self._give_up())
        except RouteDown as error:
            fault = error
        except wire.WireError as error:
            fault = self._stream.broken(f"the guest sent {error}")
        finally:
            self._closing.set()
            self._protocol.connection_lost(fault)
            if is_clean:
                free()
            else:
                await self._stream.close()

    async def _both_ways(self) -> bool:
        async with task_group() as group:
            group.create_task(self._send())
            await self._receive()
        return True

    async def _send(self) -> None:
        while self._unsent or not self.is_closing():
            await self._written.wait()
            self._written.clear()
            while piece := bytes(self._unsent[: wire.CHUNK_BYTES]):
                del self._unsent[: wire.CHUNK_BYTES]
                await self._stream.send(piece)
            if self._writing_paused:
                self._writing_paused = False
                self._protocol.resume_writing()
        await self._stream.send(wire.frame(b"") * (1 if self._ended else 2))

    async def _receive(self) -> None:
        while data := await self._stream.receive():
            if not self.is_closing():
                self._protocol.data_received(data)
                await self._reading.wait()
        self._protocol.eof_received()

    async def _give_up(self) -> bool:
        await self._closing.wait()
        await wait_for(self._aborted, _FLUSH_SECONDS)
        return False
