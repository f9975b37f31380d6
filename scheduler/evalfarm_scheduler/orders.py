"""Starting, resuming and cancelling runs. Each is in the store before the leader hears of it."""

from datetime import UTC, datetime

from evalfarm.core import layout
from evalfarm.core.api import Resumption, Submission
from evalfarm.core.plan import Plan
from evalfarm.core.records.run import RunOrder
from evalfarm_scheduler.farm import Conflict, Farm, NotFound
from evalfarm_scheduler.journal import Journal
from evalfarm_scheduler.references import series_named
from evalfarm_scheduler.resumption import carry_over, is_whole


async def start(farm: Farm, submission: Submission) -> None:
    run, plan = submission.id, submission.plan
    if await farm.store.exists(layout.record(run)):
        return  # sent twice, and over already
    if not await farm.order(run):
        await _need_bundle(farm, plan.bundle)
        order = RunOrder(
            id=run,
            project=plan.project,
            created_at=datetime.now(UTC),
            options=plan.options,
            compared=submission.against is not None,
            against=await _find_earlier(farm, plan, submission.against) if submission.against else None,
            private=farm.settings.private,
        )
        await farm.store.save(layout.plan(run), plan)
        _hold(farm, run)
        await farm.store.save(layout.order(run), order)
    await farm.runs.admit(run)


async def resume(farm: Farm, run: str, resumption: Resumption) -> None:
    """Opens the run's next round, which starts from the passes and failures of the last."""
    earlier = await farm.order(run)
    is_shared = not farm.settings.private and not (earlier and earlier.private)
    if is_shared and (earlier or await farm.record(run)).round - 1 == resumption.after_round:  # sent twice
        if earlier:
            await farm.runs.admit(run)
        return
    if (earlier and not farm.is_interrupted(earlier)) or run in await farm.runs.ids():
        raise Conflict(f"run {run} is still going; `evalfarm attach {run}` follows it")
    _hold(farm, run)
    record = await farm.record(run)
    if not earlier and is_whole(record):
        return
    await _need_bundle(farm, record.bundle)
    comparison = earlier or record.regressions
    order = RunOrder(
        id=run,
        project=record.project,
        created_at=record.created_at,
        round=record.round + 1,
        options=record.options.model_copy(update=resumption.options.model_dump(exclude_none=True)),
        compared=earlier.compared if earlier else record.regressions is not None,
        against=comparison.against if comparison else None,
        private=farm.settings.private,
    )
    await Journal(farm.store, order).begin(carry_over(record))
    await farm.store.save(layout.order(run), order)
    await farm.runs.admit(run)


async def cancel(farm: Farm, run: str) -> None:
    """Does nothing to a run that is over."""
    order = await farm.order(run)
    if not order:
        return
    interrupted = farm.is_interrupted(order)
    if not interrupted and (order.private or farm.settings.private) and run not in await farm.runs.ids():
        raise Conflict(f"run {run} belongs to another evalfarm process on this machine; stop it there")
    await Journal(farm.store, order).cancel()
    if interrupted:  # somebody has to write its record
        _hold(farm, run)
        await farm.runs.admit(run)
    await farm.runs.cancel(run)


def _hold(farm: Farm, run: str) -> None:
    if farm.settings.private and not farm.locks.take(run):
        raise Conflict(f"run {run} belongs to another evalfarm process on this machine")


async def _need_bundle(farm: Farm, sha256: str) -> None:
    if not await farm.store.exists(layout.bundle(sha256)):
        raise NotFound(f"the farm does not have the project's bundle {sha256[:12]}; send the project again")


async def _find_earlier(farm: Farm, plan: Plan, against: str) -> str | None:
    if series := series_named(against, plan):
        return await farm.history.previous(series)
    earlier = await farm.ended_record(await farm.resolve(against, plan.project))
    if earlier.pass_rate is None:  # against it, any run would pass
        raise Conflict(f"run {earlier.id} has no attempt that passed or failed; compare with another run")
    return earlier.id
