"""An agent's standard output on its way to the eval's process: whole, in order and blanked."""

import asyncio
import codecs
from collections import deque
from typing import NoReturn

from evalfarm.core.limits import MIB
from evalfarm.core.tasks import wait_for
from evalfarm_worker.secrets import Redactor

MAX_TURN_BYTES = 128 * MIB
_BATCH_CHARACTERS = 256 * 1024


class Flooded(Exception):
    """The agent printed more than a turn may."""


class Output:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""
        self._unread: deque[str] = deque()
        self._size = 0
        self._closed = False
        self._news = asyncio.Event()
        self._flooded = asyncio.Event()

    def write(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > MAX_TURN_BYTES:
            self._flooded.set()
            return
        safe, self._held = self._redact.split(self._held + self._decoder.decode(data))
        self._unread.append(safe)
        self._news.set()

    def close(self) -> None:
        if self._flooded.is_set():
            self._unread.clear()
        else:
            self._unread.append(self._redact(self._held + self._decoder.decode(b"", final=True)))
        self._closed = True
        self._news.set()

    async def read(self, seconds: float) -> str | None:
        """The next text: empty if none came in time, None at the end."""
        if not self._unread and not self._closed:
            self._news.clear()
            await wait_for(self._news, seconds)
        if self._closed and not self._unread:
            return None
        batch, size = [], 0
        while self._unread and size < _BATCH_CHARACTERS:
            batch.append(self._unread.popleft())
            size += len(batch[-1])
        return "".join(batch)

    async def flooded(self) -> NoReturn:
        await self._flooded.wait()
        raise Flooded(f"it printed more than {MAX_TURN_BYTES // MIB} MiB in one turn, and was stopped")
