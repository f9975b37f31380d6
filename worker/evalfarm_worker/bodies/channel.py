"""Inside a body's process: its line to the worker."""

import asyncio
import io
import itertools
import os
import socket
import threading
from typing import Any

from evalfarm.calls import Calls
from evalfarm.core.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH, MAX_LOG_LINES, MIB
from evalfarm.errors import UsageError
from evalfarm_worker.bodies import wire


class Channel(Calls):
    """Writes block, so that what was logged reaches the worker even if the body then hangs."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        self._messages = wire.unpacker()
        self._writing = threading.RLock()
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._lines = 0

    def orders(self) -> dict[str, Any]:
        while True:
            self._read()
            for orders in self._messages:
                return dict(orders)

    def listen(self) -> None:
        asyncio.get_running_loop().add_reader(self._connection, self._deliver)

    async def ask(self, call: str, /, **arguments: object) -> Any:
        call_id = next(self._ids)
        self._write([call_id, call, arguments])
        answer = self._waiting[call_id] = asyncio.get_running_loop().create_future()
        try:
            return await answer
        except asyncio.CancelledError:
            self.tell("abandon", call_id=call_id)
            raise
        finally:
            del self._waiting[call_id]

    def tell(self, call: str, /, **arguments: object) -> None:
        self._lines += call == "log"
        if call != "log" or self._lines <= MAX_LOG_LINES:
            self._write([None, call, arguments])

    def _write(self, message: object) -> None:
        data = wire.pack(message)
        if len(data) > wire.MAX_MESSAGE_BYTES - wire.READ_BYTES:
            raise UsageError(f"a context call can carry at most {MAX_FILE_BYTES // MIB} MiB")
        with self._writing:
            self._connection.sendall(data)

    def _read(self) -> None:
        data = self._connection.recv(wire.READ_BYTES)
        if not data:
            os._exit(1)
        self._messages.feed(data)

    def _deliver(self) -> None:
        self._read()
        for call_id, error, result in self._messages:
            answer = self._waiting.get(call_id)
            if answer and not answer.done():
                if error:
                    answer.set_exception(wire.CATCHABLE[error](result))
                else:
                    answer.set_result(result)


class Lines(io.TextIOWrapper):
    """Standard output or error: `print` goes the way of `c.log`, so that the two stay in order."""

    def __init__(self, channel: Channel, descriptor: int) -> None:
        super().__init__(io.FileIO(descriptor, "w", closefd=False), encoding="utf-8")
        self._channel = channel
        self._unfinished = ""

    def write(self, text: str, /) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            self._channel.tell("log", text=line)
        if len(self._unfinished) > MAX_LINE_LENGTH:
            self.finish()
        return len(text)

    def finish(self) -> None:
        if self._unfinished:
            self._channel.tell("log", text=self._unfinished)
            self._unfinished = ""
