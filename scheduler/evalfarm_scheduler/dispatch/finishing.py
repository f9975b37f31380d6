"""Ends a run. Every step can be repeated, so a scheduler that dies half-way loses nothing."""

import asyncio
from datetime import UTC, datetime

from evalfarm.core import layout
from evalfarm.core.records.run import RunRecord, Status
from evalfarm.core.store import NotStored, Store
from evalfarm_scheduler import metrics
from evalfarm_scheduler.dispatch.progress import Progress
from evalfarm_scheduler.history import History
from evalfarm_scheduler.regressions import compare
from evalfarm_scheduler.retention import apply_policy, sweep


async def write_record(history: History, progress: Progress, status: Status) -> RunRecord:
    record = await asyncio.to_thread(progress.record, status, datetime.now(UTC))
    if progress.order.compared and status != "refused":
        try:
            before = await history.record(progress.order.against) if progress.order.against else None
        except NotStored:  # pruned since the run began
            before = None
        record = record.with_regressions(await asyncio.to_thread(compare, before, record))
    record = await asyncio.to_thread(apply_policy, record, progress.plan)
    await history.save(record)
    metrics.count_unstarted(record)
    return record


async def tidy(store: Store, record: RunRecord) -> None:
    """Removes what the record does not keep. The order goes last: while it stands, this is done again."""
    await sweep(store, record)
    await store.delete(stored.key for stored in await store.list(layout.journal(record.id)))
    await store.delete([layout.order(record.id)])
