"""Where clients come in and show their token."""

import contextlib
import socket
import time
from threading import Thread

from evalfarm_guest import wire
from evalfarm_guest.connection import Connection, cut
from evalfarm_guest.relay import relay
from evalfarm_guest.session import Session

_GREETING_SECONDS = 30


class Door:
    def __init__(self, listener: socket.socket, session: Session, **digests: str) -> None:
        self._listener = listener
        self._services = {digests["control"]: session.attach, digests["relay"]: relay}

    def serve(self) -> None:
        while True:
            try:
                stream, _ = self._listener.accept()
                Thread(target=self._admit, args=(stream,), daemon=True).start()
            except (OSError, RuntimeError):
                time.sleep(0.05)  # The sandbox is out of descriptors or threads, for now.

    def _admit(self, stream: socket.socket) -> None:
        with stream, contextlib.suppress(OSError, wire.WireError, TypeError, ValueError):
            try:
                self._greet(Connection(stream))
            finally:
                cut(stream)

    def _greet(self, connection: Connection) -> None:
        if connection.socket.family != socket.AF_UNIX:
            connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.socket.settimeout(_GREETING_SECONDS)
        version, token = connection.receive_message()
        service = self._services.get(wire.digest(str(token))) if version == wire.VERSION else None
        connection.send(wire.pack((wire.VERSION, service is not None)))
        if service:
            connection.socket.settimeout(None)
            connection.frames.limit = wire.MAX_FRAME_BYTES
            service(connection)
