"""The worker's requests. Each is carried out once, however often its stream breaks."""

import contextlib
import errno
import time
from collections.abc import Callable, Mapping
from threading import Lock, Thread
from typing import Any

from evalfarm_guest import wire
from evalfarm_guest.connection import Connection, cut

#: Operations run one at a time, in the order in which they were sent. One that has to wait
#: returns a function that does the rest, which gets a thread of its own.
Operation = Callable[..., object]


class Session:
    def __init__(self, operations: Mapping[str, Operation]) -> None:
        self.heard_at = time.monotonic()
        self._operations = operations
        self._connection: Connection | None = None
        #: The answers that the worker has not yet confirmed. None while the work goes on.
        self._answers: dict[int, bytes | None] = {}
        self._attaching = Lock()
        self._working = Lock()

    def attach(self, connection: Connection) -> None:
        """Serves the worker on this stream, in place of any earlier one."""
        with self._attaching:
            if self._connection:
                cut(self._connection.socket)
            self._connection = connection
        while True:
            request = connection.receive_message()
            with self._working:
                if self._connection is not connection:
                    return
                self.heard_at = time.monotonic()
                self._take(*request)

    def _take(self, number: int, answered: tuple[int, ...], name: str, arguments: dict[str, Any]) -> None:
        for done in answered:
            self._answers.pop(done, None)
        if number not in self._answers:
            self._answers[number] = None
            self._work(number, lambda: self._operations[name](**arguments))
        elif answer := self._answers[number]:
            self._send(answer)

    def _work(self, number: int, work: Callable[[], object]) -> None:
        try:
            result = work()
            if callable(result):
                Thread(target=self._work, args=(number, result), daemon=True).start()
                return
            answer = wire.pack((number, result, None))
        except Exception as error:
            answer = wire.pack((number, None, _problem(error)))
        self._answers[number] = answer
        self._send(answer)

    def _send(self, answer: bytes) -> None:
        # If the stream is broken, the worker asks again on the next.
        with contextlib.suppress(OSError):
            if connection := self._connection:
                connection.send(answer)


def _problem(error: Exception) -> tuple[int, str]:
    if isinstance(error, OSError) and error.errno:
        return error.errno, f"{error.strerror}: {error.filename}" if error.filename else str(error.strerror)
    if isinstance(error, ValueError):
        return errno.EINVAL, str(error)
    return 0, repr(error)
