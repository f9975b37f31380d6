"""The DevTools protocol, over Chromium's pipe: JSON messages, each ended by a zero byte."""

import asyncio
import itertools
import json
import logging
import re
from collections.abc import Callable, Mapping
from typing import Any

from evalfarm.core.errors import CaptureVoid
from evalfarm.errors import EvalfarmError

Message = dict[str, Any]
#: Event name to what handles its parameters.
Handlers = Mapping[str, Callable[[Message], None]]

_log = logging.getLogger(__name__)

#: Ids under this one are Playwright's, which shares the pipe to start and stop the browser.
_FIRST_ID = 1_000_000
#: A page decides how large its console's messages and its data URLs are.
_MAX_EVENT_BYTES = 4 * 1024 * 1024
_EVENT = re.compile(rb'\{"method":"([\w.]+)"')


class Refused(EvalfarmError):
    """Chromium answered a command with an error, as it does when the page navigates away meanwhile."""


class Session:
    """The commands and events of one target, or of the browser itself."""

    def __init__(self, pipe: "Pipe", session_id: str | None) -> None:
        self.id = session_id
        self.handlers: dict[str, Callable[[Message], None]] = {}
        self._pipe = pipe

    def send(self, method: str, params: Mapping[str, Any] | None = None) -> "asyncio.Future[Message]":
        """Writes a command at once, so that commands run in the order of the calls."""
        return self._pipe.send(self.id, method, params or {})

    def post(self, method: str, params: Mapping[str, Any] | None = None) -> None:
        """Writes a command whose answer is of no interest."""
        self.send(method, params).cancel()

    def on(self, handlers: Handlers) -> None:
        self.handlers.update(handlers)
        self._pipe.wanted.update(name.encode() for name in handlers)


class Pipe(asyncio.Protocol):
    def __init__(self, foreign: Callable[[bytes], object], on_close: Callable[[], None]) -> None:
        """`foreign` gets the answers to Playwright's commands."""
        self.root = Session(self, None)
        self.closed = asyncio.Event()
        #: Other events are dropped unparsed.
        self.wanted: set[bytes] = set()
        self._foreign = foreign
        self._on_close = on_close
        self._sessions: dict[str | None, Session] = {None: self.root}
        self._waiting: dict[int, tuple[str, asyncio.Future[Message]]] = {}
        self._ids = itertools.count(_FIRST_ID)
        self._partial: list[bytes] = []
        self._transport: asyncio.WriteTransport

    def attach(self, session_id: str) -> Session:
        return self._sessions.setdefault(session_id, Session(self, session_id))

    def detach(self, session: Session) -> None:
        self._sessions.pop(session.id, None)

    def send(self, session: str | None, method: str, params: Mapping[str, Any]) -> "asyncio.Future[Message]":
        answer: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        if self.closed.is_set():
            _fail(answer, CaptureVoid("the browser ended"))
            return answer
        number = next(self._ids)
        self._waiting[number] = (method, answer)
        answer.add_done_callback(lambda _: self._waiting.pop(number, None))
        command = {"id": number, "method": method, "params": params}
        if session:
            command["sessionId"] = session
        self.write(json.dumps(command).encode() + b"\0")
        return answer

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.WriteTransport)
        self._transport = transport

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
        self._on_close()
        for _, answer in self._waiting.values():
            _fail(answer, CaptureVoid("the browser ended"))

    def data_received(self, data: bytes) -> None:
        *whole, rest = data.split(b"\0")
        if whole:
            whole[0] = b"".join([*self._partial, whole[0]])
            self._partial.clear()
        self._partial.append(rest)
        for raw in whole:
            try:
                self._dispatch(raw)
            except Exception:
                # The pipe carries every shot on this node, and one page's odd event must not close it.
                _log.exception("could not handle a message from the browser")

    def _dispatch(self, raw: bytes) -> None:
        if (event := _EVENT.match(raw)) and (event[1] not in self.wanted or len(raw) > _MAX_EVENT_BYTES):
            return
        message = json.loads(raw.decode(errors="replace"))
        if "method" in message:
            session = self._sessions.get(message.get("sessionId"))
            if session and (handler := session.handlers.get(message["method"])):
                handler(message.get("params", {}))
        elif message.get("id", 0) < _FIRST_ID:
            self._foreign(raw + b"\0")
        elif waiting := self._waiting.get(message["id"]):
            method, answer = waiting
            if "error" in message:
                _fail(answer, Refused(f"{method}: {message['error']['message']}"))
            elif not answer.done():
                answer.set_result(message["result"])


def _fail(answer: "asyncio.Future[Message]", error: Exception) -> None:
    if not answer.done():
        answer.set_exception(error)
        answer.exception()  # Of several commands sent together, only the first failure is awaited.
