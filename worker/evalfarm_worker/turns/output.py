"""An agent's output on its way to the eval's process: whole, in order and blanked."""

import asyncio
import codecs
from collections import deque
from itertools import groupby
from typing import NoReturn

from evalfarm.core.limits import MIB
from evalfarm.core.tasks import wait_for
from evalfarm_guest.wire import MAX_OUTPUT_BYTES
from evalfarm_worker.secrets import Redactor

MAX_TURN_BYTES = 128 * MIB
_BATCH_CHARACTERS = 256 * 1024


class Flooded(Exception):
    """The agent printed more than a turn may."""


class _Stream:
    """Holds back what may be the start of a character or of a secret."""

    def __init__(self, redact: Redactor) -> None:
        self.size = 0
        self._redact = redact
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""

    def text_of(self, data: bytes) -> str:
        self.size += len(data)
        safe, self._held = self._redact.split(self._held + self._decoder.decode(data))
        return safe

    def rest(self) -> str:
        return self._redact(self._held + self._decoder.decode(b"", final=True))


class Output:
    def __init__(self, redact: Redactor) -> None:
        self._stdout, self._stderr = _Stream(redact), _Stream(redact)
        self._unread: deque[tuple[bool, str]] = deque()
        self._closed = False
        self._news = asyncio.Event()
        self._flooded = asyncio.Event()

    def write(self, data: bytes) -> None:
        if self._flooded.is_set() or self._stdout.size + len(data) > MAX_TURN_BYTES:
            self._flooded.set()
            return
        self._unread.append((False, self._stdout.text_of(data)))
        self._news.set()

    def write_stderr(self, data: bytes) -> None:
        if self._stderr.size < MAX_OUTPUT_BYTES:
            self._unread.append((True, self._stderr.text_of(data)))
            self._news.set()

    def close(self) -> None:
        if self._flooded.is_set():
            self._unread.clear()
        else:
            self._unread.append((False, self._stdout.rest()))
            if self._stderr.size < MAX_OUTPUT_BYTES:  # or it was cut, perhaps within a secret
                self._unread.append((True, self._stderr.rest()))
        self._closed = True
        self._news.set()

    async def read(self, seconds: float) -> list[tuple[bool, str]] | None:
        """The next texts, each marked if it is standard error's: none after `seconds`, None at the end."""
        if not self._unread and not self._closed:
            self._news.clear()
            await wait_for(self._news, seconds)
        if self._closed and not self._unread:
            return None
        batch, size = [], 0
        while self._unread and size < _BATCH_CHARACTERS:
            batch.append(self._unread.popleft())
            size += len(batch[-1][1])
        runs = groupby(batch, lambda piece: piece[0])
        return [(is_stderr, "".join(text for _, text in run)) for is_stderr, run in runs]

    async def flooded(self) -> NoReturn:
        await self._flooded.wait()
        raise Flooded(f"it printed more than {MAX_TURN_BYTES // MIB} MiB in one turn, and was stopped")
