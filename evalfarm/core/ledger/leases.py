"""A worker's side of the ledger. Every change names a try, and does nothing once that try's lease is gone."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from json import dumps
from typing import Literal

from evalfarm.core.errors import LedgerDown
from evalfarm.core.events import Event
from evalfarm.core.jobs import Job, Report
from evalfarm.core.ledger.link import LUA, Link
from evalfarm.usage import Usage

LeaseState = Literal["held", "cancelled", "lost"]


class Leases:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def claim(self, job_key: str, try_id: str) -> tuple[Job, float] | None:
        """The job and the seconds that it was queued, or None if it is taken, finished or cancelled."""
        claimed = await self._link.script(LUA / "claim.lua", job_key, try_id, self._link.lease_ms)
        return None if claimed is None else (Job.model_validate_json(claimed[0]), claimed[1] / 1000)

    async def renew(self, leases: Sequence[tuple[str, str]]) -> list[LeaseState]:
        """Takes pairs of job key and try id."""
        states = await self._link.script_once(LUA / "renew.lua", self._link.lease_ms, *chain(*leases))
        return [state.decode() for state in states]

    async def emit(self, job: Job, try_id: str, batch: int, events: Sequence[Event], spent: Usage) -> None:
        await self._link.script(
            LUA / "emit.lua",
            job.key,
            try_id,
            batch,
            "" if spent == Usage() else dumps(asdict(spent)),
            *(event.model_dump_json() for event in events),
        )

    async def pin(self, job: Job, try_id: str, name: str, value: str = "") -> str | None:
        pinned = await self._link.script(LUA / "pin.lua", job.key, try_id, name, value)
        return None if pinned is None else str(pinned.decode())

    async def report(self, job: Job, report: Report) -> bool:
        """False only if the report is certain not to count."""
        arguments = (LUA / "report.lua", job.key, report.try_id, report.model_dump_json())
        try:
            return bool(await self._link.script_once(*arguments))
        except LedgerDown:
            # Only the answer may have been lost, so a refusal from here on proves nothing.
            await self._link.script(*arguments)
            return True
