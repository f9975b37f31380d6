"""A capture node's side of a shot's ticket."""

import asyncio
import contextlib
import itertools
import secrets
from typing import Literal, Self

from evalfarm.core.errors import CaptureVoid, LedgerDown
from evalfarm.core.ledger.link import Link
from evalfarm.core.shots.job import ShotJob
from evalfarm.core.shots.reports import Report, Result, WantsInput
from evalfarm.core.shots.seals import seal
from evalfarm.core.shots.tickets import LUA

_CLEARANCE_POLL_SECONDS = 0.02
_WITHDRAWN = "the worker no longer waits for this shot"


class Claim:
    def __init__(self, link: Link, ticket: str, holder: str, job: bytes, key: bytes, queued_ms: int) -> None:
        self.job = ShotJob.model_validate_json(job)
        self.queued_seconds = queued_ms / 1000
        self._key = key
        self.lost = asyncio.Event()
        self._link = link
        self._identity = ticket, holder
        self._numbers = itertools.count(1)

    @classmethod
    async def take(cls, link: Link, ticket: str) -> Self | None:
        """None if the ticket is gone, or another has it."""
        holder = secrets.token_hex(8)
        found = await link.script(LUA / "claim.lua", ticket, holder)
        return cls(link, ticket, holder, *found) if found else None

    async def keep(self) -> None:
        """Renews the claim until it is lost."""
        while not self.lost.is_set():
            await asyncio.sleep(self._link.beat_seconds)
            with contextlib.suppress(LedgerDown):
                if not await self._link.script_once(LUA / "renew.lua", *self._identity):
                    self.lost.set()

    async def report(self, report: Report) -> None:
        if not await self._link.script(LUA / "report.lua", *self._numbered(report)):
            raise CaptureVoid(_WITHDRAWN)

    async def clear_for_input(self) -> None:
        """Returns once the worker itself knows, since Redis may forget."""
        await self.report(WantsInput())
        while (state := await self._link.script(LUA / "renew.lua", *self._identity)) != b"cleared":
            if not state:
                raise CaptureVoid(_WITHDRAWN)
            await asyncio.sleep(_CLEARANCE_POLL_SECONDS)

    async def finish(self, result: Result) -> Literal["accepted", "refused", "unknown"]:
        arguments = self._numbered(result)
        with contextlib.suppress(LedgerDown):
            return "accepted" if await self._link.script_once(LUA / "report.lua", *arguments) else "refused"
        # The first may have arrived, and the worker may have closed the ticket because it did.
        with contextlib.suppress(LedgerDown):
            if await self._link.script(LUA / "report.lua", *arguments):
                return "accepted"
        return "unknown"

    def _numbered(self, report: Report) -> tuple[str, str, int, bytes]:
        return *self._identity, next(self._numbers), seal(report.model_dump_json().encode(), self._key)
