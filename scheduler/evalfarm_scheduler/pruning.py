"""`prune`: removing old runs, unused bundles and stray files."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager

from evalfarm.core import layout
from evalfarm.core.api import Pruned, Pruning
from evalfarm.core.records.run import RunOrder, RunRecord
from evalfarm.core.store import Store, Stored
from evalfarm_scheduler.expiry import Holdings, PlanHead, expire
from evalfarm_scheduler.history import History
from evalfarm_scheduler.projects import all_pushed
from evalfarm_scheduler.reading import readable
from evalfarm_scheduler.retention import strays

_RECORDS_AT_ONCE = 4


async def prune(
    store: Store, history: History, admission: AbstractAsyncContextManager[None], request: Pruning
) -> Pruned:
    """Safe to stop at any point and to repeat. `admission` keeps runs from starting while it decides."""

    async def remove(files: Iterable[Stored]) -> int:
        sizes = {file.key: file.size for file in files}
        if not request.dry_run:
            await store.delete(sizes)
        return sum(sizes.values())

    # Listed first, so that whatever a run writes from here on is out of reach.
    folders = _by_run(await store.list(layout.RUNS))
    async with admission:
        holdings = await _take_stock(store, history, folders)
        expiry = expire(holdings, request, time.time())
        heads = {key(run) for run in expiry.runs for key in (layout.record, layout.plan)}
        files = [file for run in expiry.runs for file in folders.get(run, [])]
        # A run leaves history before its files go, so that no record promises a file that is gone.
        freed = await remove(holdings.listed[run] for run in expiry.runs if run in holdings.listed)
        freed += await remove([*(file for file in files if file.key in heads), *expiry.bundles])
    freed += await remove(file for file in files if file.key not in heads)
    unwanted = [file for run in expiry.leftovers for file in folders[run]]
    records = [layout.record(run) for run in expiry.to_sweep]
    async for record in readable(store, records, RunRecord, _RECORDS_AT_ONCE):
        unwanted += strays(record, folders.get(record.id, []))
    freed += await remove(unwanted)
    return Pruned(
        runs=expiry.runs, bundles=len(expiry.bundles), strays=len(unwanted), bytes=freed, spared=expiry.spared
    )


def _by_run(files: Iterable[Stored]) -> dict[str, list[Stored]]:
    folders = defaultdict(list)
    for file in files:
        folders[file.key.removeprefix(layout.RUNS).partition("/")[0]].append(file)
    return dict(folders)


async def _take_stock(store: Store, history: History, folders: dict[str, list[Stored]]) -> Holdings:
    # A run gets its summary before it loses its order, so in this sequence none is missed.
    keys = (file.key for file in await store.list(layout.ORDERS))
    orders = list((await store.load_many(keys, RunOrder)).values())
    listed = await history.listing()
    summaries = await history.summaries()
    unsummarized = {*folders, *(order.id for order in orders)} - {run.id for run in summaries}
    plans = await store.load_many(map(layout.plan, unsummarized), PlanHead)
    return Holdings(
        folders=folders,
        orders=orders,
        listed=listed,
        summaries=summaries,
        plans={run: plans[layout.plan(run)] for run in unsummarized if layout.plan(run) in plans},
        pushed={plan.bundle for project in await all_pushed(store) for plan in project.plans},
        bundles=await store.list(layout.BUNDLES),
    )
