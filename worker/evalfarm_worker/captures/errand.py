"""Having a capture node take one shot."""

import asyncio
import contextlib
import time

from evalfarm.core.errors import CaptureVoid, LedgerDown
from evalfarm.core.ledger.members import capacity
from evalfarm.core.patience import patiently
from evalfarm.core.shots.job import ShotJob
from evalfarm.core.shots.reports import Result, Said, Spent, WantsInput
from evalfarm.core.shots.tickets import Sighting, Ticket
from evalfarm.core.tasks import wait_for
from evalfarm_worker.current_try import Try


class Errand:
    def __init__(self, this: Try, job: ShotJob) -> None:
        #: A journey may have changed the app.
        self.sent_input = False
        self._this = this
        self._job = job
        self._link = this.resources.link
        self._ticket = Ticket(self._link)
        self._last = Sighting(None, 0, [])
        self._quiet_seconds = 0.0
        self._queue_was_empty = False
        self._said: str | None = None

    async def run(self) -> Result:
        """Waits for as long as it takes a node to come free. Raises `CaptureVoid` if that node is lost."""
        resources = self._this.resources
        with resources.bells.listening(self._ticket.id) as bell:
            try:
                await self._ticket.open(self._job, resources.audience)
                await self._send_hint()
                while True:
                    if result := await self._look(bell):
                        return result
            finally:
                await self._ticket.close()

    async def _look(self, bell: asyncio.Event) -> Result | None:
        began = time.monotonic()
        rung = await wait_for(bell, self._link.beat_seconds)
        bell.clear()
        # A node cannot be heard while this worker is stopped or Redis is away.
        self._quiet_seconds += min(time.monotonic() - began, self._link.beat_seconds)
        try:
            seen = await self._ticket.look()
        except LedgerDown:
            seen = await patiently(self._ticket.look, LedgerDown, self._this.settings.patience)
            self._quiet_seconds = 0
        if seen is None or self._last.holder not in (None, seen.holder):
            raise CaptureVoid("Redis lost the shot's ticket")
        if seen.reports or (seen.holder, seen.beats) != (self._last.holder, self._last.beats):
            self._quiet_seconds = 0
        self._last = seen
        if seen.holder is None and not rung:
            await self._wait_in_line()
        elif seen.holder and self._quiet_seconds >= self._this.settings.lease:
            raise CaptureVoid("its capture node went silent")
        return await self._hear(seen)

    async def _hear(self, seen: Sighting) -> Result | None:
        for report in seen.reports:
            match report:
                case Said():
                    self._this.note(report.text)
                case Spent():
                    self._this.spend(report.usage)
                case WantsInput():
                    self.sent_input = True
                    await self._ticket.clear_for_input()
                case Result():
                    return report
        return None

    async def _wait_in_line(self) -> None:
        with contextlib.suppress(LedgerDown):
            nodes = await capacity(self._link, "captures")
            # The hint was lost, with a node or with Redis. One look could have caught it on its way.
            if not nodes.queued and self._queue_was_empty:
                await self._send_hint()
            self._queue_was_empty = not nodes.queued and not self._queue_was_empty
            reason = "all are busy" if nodes.count else "none is running"
            if reason != self._said and (nodes.queued or not nodes.count):
                self._said = reason
                self._this.note(f"waiting for a capture node: {reason}")

    async def _send_hint(self) -> None:
        with contextlib.suppress(LedgerDown):  # it is sent again, like any that is lost
            await self._this.resources.capture_queue.send([self._ticket.id])
