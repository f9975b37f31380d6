"""Carries TCP connections for a capture node, one after another, to addresses as the sandbox sees them."""

import contextlib
import socket
from threading import Thread

from evalfarm_guest import wire
from evalfarm_guest.connection import Connection, cut

_CONNECT_SECONDS = 20
_READ_BYTES = 256 * 1024


def relay(connection: Connection) -> None:
    while True:
        host, port = connection.receive_message()
        try:
            app = _connect(host, port)
        except (OSError, OverflowError, ValueError) as error:
            connection.send(wire.pack(getattr(error, "strerror", None) or str(error)))
        else:
            with app:
                _carry(connection, app)


def _carry(connection: Connection, app: socket.socket) -> None:
    connection.send(wire.pack(None))
    outward = Thread(target=_from_app, args=(app, connection), daemon=True)
    outward.start()
    try:
        _to_app(connection, app)
    except BaseException:
        cut(connection.socket)
        raise
    finally:
        cut(app)
        outward.join()


def _connect(host: str, port: int) -> socket.socket:
    # An image may have no hosts file, and a development server may listen on either loopback address alone.
    if f".{host}".lower().rstrip(".").endswith(".localhost"):
        try:
            return _connect("127.0.0.1", port)
        except OSError:
            with contextlib.suppress(OSError):
                return _connect("::1", port)
            raise
    app = socket.create_connection((host, port), _CONNECT_SECONDS)
    if app.getsockname() == app.getpeername():  # TCP lets a socket that dials a free port reach itself.
        app.close()
        raise ConnectionRefusedError("Connection refused")
    app.settimeout(None)
    app.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return app


def _to_app(connection: Connection, app: socket.socket) -> None:
    """Goes on until the client closes the connection, so that it gets all that the app sent."""
    while data := connection.receive():
        with contextlib.suppress(OSError):
            app.sendall(data)
    with contextlib.suppress(OSError):
        app.shutdown(socket.SHUT_WR)
    connection.receive()


def _from_app(app: socket.socket, connection: Connection) -> None:
    with contextlib.suppress(OSError):
        while data := app.recv(_READ_BYTES):
            connection.send(wire.frame(data))
    with contextlib.suppress(OSError):
        connection.send(wire.frame(b""))
