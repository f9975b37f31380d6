"""A worker that takes, claims and reports jobs as a real one does, and passes each attempt at once.

Its argument is how many files to store for each attempt.
"""

import asyncio
import contextlib
import os
import secrets
import sys
from datetime import UTC, datetime

from evalfarm.core import layout
from evalfarm.core.events import Started
from evalfarm.core.jobs import PREFLIGHT, Job, Preflight, Report
from evalfarm.core.ledger.leases import Leases
from evalfarm.core.ledger.link import open_link
from evalfarm.core.ledger.members import Member
from evalfarm.core.plan import Cell, Plan, find_attempt
from evalfarm.core.queues import Queue
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord, Check
from evalfarm.core.settings import Settings
from evalfarm.core.store import Store, open_store
from evalfarm.usage import Usage

_PICTURE = bytes(2000)
#: A worker takes one message at a time, so a farm's pace takes several.
_CONSUMERS = 4


class StandIn:
    def __init__(self, store: Store, leases: Leases, files: int) -> None:
        self._store = store
        self._leases = leases
        self._files = files
        self._cells: list[Cell] = []

    async def take(self, job_key: str) -> None:
        try_id = secrets.token_hex(6)
        if not (claimed := await self._leases.claim(job_key, try_id)):
            return
        job, _ = claimed
        if job.id == PREFLIGHT:
            self._cells = (await self._store.load(layout.plan(job.run), Plan)).cells()
            report = Report(job=job.id, try_id=try_id, preflight=Preflight())
        else:
            await self._leases.emit(job, try_id, 1, [Started(attempt=job.id)], Usage())
            report = Report(job=job.id, try_id=try_id, attempt=await self._record(job, try_id))
        await self._leases.report(job, report)

    async def _record(self, job: Job, try_id: str) -> AttemptRecord:
        attempt = find_attempt(self._cells, job.id)
        folder = layout.try_dir(attempt, try_id)
        shots = [
            Artifact.of(f"{n}", f"artifacts/{n}.png", "image/png", _PICTURE) for n in range(self._files or 1)
        ]
        for shot in shots[: self._files]:
            await self._store.put(layout.file(job.run, folder, shot.path), _PICTURE)
        return AttemptRecord.of(
            attempt,
            outcome="pass",
            dir=folder,
            started_at=datetime.now(UTC),
            phases={"sandbox": 1, "setup": 8, "agent": 80, "capture": 1},
            usage=Usage(20_000, 900, cost=0.12),
            checks=[Check(label=label, passed=True) for label in ("builds", "tests", "has a form")],
            artifacts=shots,
        )


async def main(settings: Settings, files: int) -> None:
    async with open_link(settings) as link, Member(link, "attempts", lambda: (settings.slots, 0)).present():
        worker = StandIn(open_store(settings), Leases(link), files)

        async def consume() -> None:
            with contextlib.closing(Queue(link, "attempts")) as queue:
                while True:
                    jobs.create_task(worker.take(await queue.receive()))

        async with asyncio.TaskGroup() as jobs:
            for _ in range(_CONSUMERS):
                jobs.create_task(consume())


if __name__ == "__main__":
    asyncio.run(main(Settings.read(os.environ), int(sys.argv[1])))
