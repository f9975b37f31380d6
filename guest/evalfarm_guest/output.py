"""Where a command's output is kept, in bounded memory."""

from threading import Condition

from evalfarm_guest import wire

#: The start of a stream, how many bytes were dropped after it, and its end.
Kept = tuple[bytes, int, bytes]
#: Whether it is from standard error, and the bytes.
Piece = tuple[bool, bytes]

#: How much of the end of an app's output is shown.
LAST_BYTES = 32 * 1024
#: What a piece counts as beyond its bytes, so that there are never more than a few hundred to take.
_PIECE_OVERHEAD = 4096


class Ends:
    """Keeps the head and the tail."""

    def __init__(self, head: int, tail: int) -> None:
        self._head_limit, self._tail_limit = head, tail
        self._head, self._tail = bytearray(), bytearray()
        self._dropped = 0

    def write(self, data: bytes) -> None:
        room = self._head_limit - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._tail) - self._tail_limit) > 0:
            del self._tail[:excess]
            self._dropped += excess

    def resume(self, earlier: "Ends") -> None:
        """Takes over the last of what another has kept."""
        _, dropped, tail = earlier.last()
        self._dropped += dropped
        self.write(tail)

    def kept(self) -> Kept:
        return bytes(self._head), self._dropped, bytes(self._tail)

    def last(self) -> Kept:
        tail = bytes(self._head[-LAST_BYTES:] + self._tail[-LAST_BYTES:])[-LAST_BYTES:]
        return b"", len(self._head) + self._dropped + len(self._tail) - len(tail), tail


def whole_stream() -> Ends:
    return Ends(wire.MAX_OUTPUT_BYTES // 2, wire.MAX_OUTPUT_BYTES // 2)


class Feed:
    """Both streams, in order. The writer waits while the reader is behind. Standard error is cut short."""

    def __init__(self) -> None:
        self._pieces: list[tuple[bool, bytearray]] = []
        self._size = 0
        self._stderr_size = 0
        self._closed = False
        self._changed = Condition()

    def write(self, data: bytes, is_stderr: bool = False) -> None:
        if is_stderr:
            if self._stderr_size >= wire.MAX_OUTPUT_BYTES:
                return
            self._stderr_size += len(data)
        with self._changed:
            self._changed.wait_for(lambda: self._size < wire.CHUNK_BYTES or self._closed)
            if not self._closed:
                if not self._pieces or self._pieces[-1][0] != is_stderr:
                    self._pieces.append((is_stderr, bytearray()))
                    self._size += _PIECE_OVERHEAD
                self._pieces[-1][1].extend(data)
                self._size += len(data)
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def take(self) -> list[Piece]:
        """What has come since the last call; nothing only at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._pieces or self._closed)
            pieces, self._pieces, self._size = self._pieces, [], 0
            self._changed.notify_all()
            return [(is_stderr, bytes(data)) for is_stderr, data in pieces]
