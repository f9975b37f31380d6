"""One client's stream, in frames."""

import contextlib
import socket
from threading import Lock
from typing import Any

from evalfarm_guest import wire

_READ_BYTES = 256 * 1024


class Connection:
    def __init__(self, stream: socket.socket) -> None:
        self.socket = stream
        self.frames = wire.Frames(wire.MAX_GREETING_BYTES)
        self._sending = Lock()

    def receive(self) -> bytes:
        while (payload := self.frames.take()) is None:
            if not (data := self.socket.recv(_READ_BYTES)):
                raise ConnectionResetError
            self.frames.feed(data)
        return payload

    def receive_message(self) -> Any:
        return wire.unpack(self.receive())

    def send(self, framed: bytes) -> None:
        with self._sending:
            self.socket.sendall(framed)


def cut(stream: socket.socket) -> None:
    """Ends a stream, and wakes every thread that waits on it."""
    with contextlib.suppress(OSError):
        stream.shutdown(socket.SHUT_RDWR)
