"""A worker's hold on one job, and that try's line to the run."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import NoReturn

from evalfarm.core.events import Event, Line
from evalfarm.core.jobs import Job
from evalfarm.core.ledger.leases import Leases
from evalfarm.core.tasks import alongside
from evalfarm.usage import Usage

_EVENTS_PER_BATCH = 500


class Lease:
    def __init__(self, leases: Leases, job: Job, try_id: str) -> None:
        self.job = job
        self.try_id = try_id
        self.spent = Usage()
        self._leases = leases
        self._unsent: list[Event] = []
        self._sending: tuple[list[Event], Usage] | None = None
        self._batch = 0
        self._news = asyncio.Event()
        self._interruption: BaseException | None = None
        self._interrupted = asyncio.Event()

    def emit(self, event: Event) -> None:
        self._unsent.append(event)
        self._news.set()

    def note(self, text: str) -> None:
        """A line about the run as a whole."""
        self.emit(Line(type="note", text=text))

    def spend(self, usage: Usage) -> None:
        """Counts towards the run's budget at once, and even if this try is lost."""
        self.spent += usage
        self._news.set()

    async def pin(self, name: str, value: str) -> str:
        """The first value that any try of the run offered for the name."""
        return await self._leases.pin(self.job, self.try_id, name, value) or value

    async def pinned(self, name: str) -> str | None:
        return await self._leases.pin(self.job, self.try_id, name)

    def interrupt(self, error: BaseException) -> None:
        self._interruption = self._interruption or error
        self._interrupted.set()

    async def interrupted(self) -> NoReturn:
        """Waits for an interruption, and raises it."""
        await self._interrupted.wait()
        assert self._interruption
        raise self._interruption

    @contextlib.asynccontextmanager
    async def streaming(self) -> AsyncIterator[None]:
        """Sends events as they come. When the block is over, all have been sent, each once."""

        async def stream() -> None:
            while True:
                await self._news.wait()
                await self._flush()

        async with alongside(stream()):
            yield
        await self._flush()

    async def _flush(self) -> None:
        while self._sending or self._news.is_set():
            if not self._sending:
                self._batch += 1
                self._sending = self._unsent[:_EVENTS_PER_BATCH], self.spent
                del self._unsent[:_EVENTS_PER_BATCH]
                if not self._unsent:
                    self._news.clear()
            await self._leases.emit(self.job, self.try_id, self._batch, *self._sending)
            self._sending = None
