"""The records of runs in progress, which any scheduler can work out, leading or not."""

import asyncio
from dataclasses import dataclass, field

from evalfarm.core import layout
from evalfarm.core.ledger.runs import OpenRuns
from evalfarm.core.plan import Plan
from evalfarm.core.records.run import RunOrder, RunRecord, Status
from evalfarm.core.store import Store
from evalfarm_scheduler.dispatch.progress import Progress
from evalfarm_scheduler.journal import Journal

_MOST_VIEWS = 64


@dataclass
class _View:
    """What has been read of a run in progress, so that the next look reads only what is new."""

    progress: Progress
    epoch: str
    reports_read: int = 0
    files_read: set[str] = field(default_factory=set)
    record: RunRecord | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class LiveRecords:
    def __init__(self, store: Store, runs: OpenRuns) -> None:
        self._store = store
        self._runs = runs
        self._views: dict[tuple[str, int], _View] = {}

    def forget(self, run: str, round_number: int) -> None:
        self._views.pop((run, round_number), None)

    async def record(self, order: RunOrder, status: Status) -> RunRecord:
        epoch = await self._runs.epoch(order.id)
        view = self._views.get((order.id, order.round))
        if not view or view.epoch != epoch:
            plan = await self._store.load(layout.plan(order.id), Plan)
            view = self._views[order.id, order.round] = _View(Progress(order, plan), epoch)
            if len(self._views) > _MOST_VIEWS:
                del self._views[next(iter(self._views))]
        async with view.lock:
            if epoch:
                reports = await self._runs.reports(order.id, view.reports_read)
                view.reports_read += len(reports)
            else:  # another farm drives it, or none does
                journal = await Journal(self._store, order).read(known=view.files_read)
                view.files_read.update(journal.batches)
                reports = [report for batch in journal.batches.values() for report in batch.reports]
            for report in reports:
                view.progress.apply(report)
            if reports or not view.record or view.record.status != status:
                view.record = await asyncio.to_thread(view.progress.record, status)
            return view.record
