"""The wire protocol, shared by the guest and its clients.

A stream is a row of frames: four bytes of length, then that many bytes. A message is a frame of msgpack.
The client opens with `[VERSION, token]`. The guest answers `[VERSION, accepted]`, and the token decides
what follows.

With the control token, the client sends `[id, answered ids, operation, arguments]` and the guest answers
`[id, result, problem]` in any order. A problem is None, or `[errno, text]`. The guest keeps an answer until
its id comes back as answered, so a request that is repeated on a new stream is not carried out again.

With the relay token, the client sends `[host, port]` and the guest answers None, or why it could not
connect. From then on each frame is raw data, and an empty one ends its direction. A stream that ends
without the empty frame was broken. A second empty frame from the client closes the connection. Once the
guest has ended its direction too, the stream can carry another, and so it can after a refusal.
"""

import hashlib
from collections.abc import Iterator, Sized
from typing import Any, TypeVar

import msgpack

_S = TypeVar("_S", bound=Sized)

VERSION = 2
#: Where the guest listens in a pod.
PORT = 47750
WORKSPACE = "/workspace"

#: How much of each of a command's streams is kept.
MAX_OUTPUT_BYTES = 10 * 1024 * 1024
MAX_FRAME_BYTES = 2 * MAX_OUTPUT_BYTES + 1024 * 1024
#: The limit on frames before the token has been accepted.
MAX_GREETING_BYTES = 1024
#: Files and relayed data travel in pieces of up to this size.
CHUNK_BYTES = 1024 * 1024
#: A larger file is named in a diff, but not shown.
MAX_DIFFED_BYTES = 512 * 1024

_HEADER_BYTES = 4
_MAX_LIST_ITEMS = 20_000
_MAX_MESSAGE_ITEMS = 200_000


class WireError(Exception):
    """A frame is too large, or does not hold what it should."""


def frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(_HEADER_BYTES, "big") + payload


def pack(message: object) -> bytes:
    """A message, framed."""
    return frame(msgpack.packb(message, unicode_errors="surrogateescape"))


def unpack(payload: bytes) -> Any:
    """A frame's message. Items are counted, since one byte can stand for a whole empty list."""
    items = 0

    def count(container: _S) -> _S:
        nonlocal items
        items += len(container) + 1
        if items > _MAX_MESSAGE_ITEMS:
            raise ValueError("too many items")
        return container

    try:
        return msgpack.unpackb(
            payload,
            use_list=False,
            unicode_errors="surrogateescape",
            list_hook=count,
            object_hook=count,
            max_array_len=_MAX_LIST_ITEMS,
            max_map_len=_MAX_LIST_ITEMS,
            ext_hook=_refuse_extension,
            max_ext_len=0,
        )
    except (ValueError, TypeError) as error:
        raise WireError(f"a frame that is not a message ({str(error) or type(error).__name__})") from None


def chunks(data: bytes) -> Iterator[memoryview]:
    """Data in the pieces that it travels in; one, if there is no data."""
    for start in range(0, len(data) or 1, CHUNK_BYTES):
        yield memoryview(data)[start : start + CHUNK_BYTES]


def digest(token: str) -> str:
    """What the guest is told of a token."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Frames:
    """Finds the frames in a stream, however it was split on the way."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def take(self) -> bytes | None:
        """The next frame's payload, or None until all of it has been fed."""
        if len(self._buffer) < _HEADER_BYTES:
            return None
        size = int.from_bytes(self._buffer[:_HEADER_BYTES], "big")
        if size > self.limit:
            raise WireError(f"a frame of {size:,} bytes, where the limit is {self.limit:,}")
        end = _HEADER_BYTES + size
        if len(self._buffer) < end:
            return None
        with memoryview(self._buffer) as view:
            payload = bytes(view[_HEADER_BYTES:end])
        del self._buffer[:end]
        return payload


def _refuse_extension(code: int, data: bytes) -> None:
    raise ValueError("an extension type")
