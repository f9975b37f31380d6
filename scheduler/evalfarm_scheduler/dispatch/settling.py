"""Takes ended tries into a run: first the store, then the ledger and the clients."""

from collections.abc import Sequence

from evalfarm.core.events import Event, Finished, Line, Retried
from evalfarm.core.jobs import Report, is_attempt
from evalfarm.core.ledger.lead import Ending, Lead
from evalfarm.core.ledger.runs import OpenRuns
from evalfarm.core.outcomes import MAX_ERRORS_IN_A_ROW
from evalfarm.core.plan import Plan
from evalfarm.core.records.run import RunOrder
from evalfarm.core.store import Store
from evalfarm_scheduler import metrics
from evalfarm_scheduler.dispatch.agenda import Agenda
from evalfarm_scheduler.dispatch.progress import Progress
from evalfarm_scheduler.journal import Journal


async def settle(store: Store, lead: Lead, run: Agenda, endings: Sequence[Ending]) -> None:
    progress = run.progress
    reports = [progress.rule(ending, run.pairs.get(ending.job)) for ending in endings]
    file = await Journal(store, progress.order).append(reports)
    broken, unpriced = len(progress.breaker.broken), progress.spent.unpriced_tokens
    await lead.settle(
        run.id, file, [(each, _event(each) if progress.apply(each) else None) for each in reports]
    )
    for report in reports:
        metrics.count(report)
        run.land(report.job)
    for record in list(progress.breaker.broken.values())[broken:]:
        text = f"after {MAX_ERRORS_IN_A_ROW} errors in a row, attempts that share this cause will not start"
        await lead.announce(run.id, Line(type="note", attempt=record.id, text=text))
    if progress.order.options.max_cost and progress.spent.unpriced_tokens and not unpriced:
        text = "a model with no known price has been used, and max_cost does not count it; max_tokens does"
        await lead.announce(run.id, Line(type="note", text=text))


async def take_up(store: Store, lead: Lead, runs: OpenRuns, order: RunOrder, plan: Plan) -> Agenda:
    """Reads a run's progress from Redis, and from the store whatever Redis lacks."""
    progress = Progress(order, plan)
    announcing = bool(await runs.epoch(order.id))
    for report in await runs.reports(order.id):
        progress.apply(report)
    journal = await Journal(store, order).read(known=await runs.journal_files(order.id))
    for file, batch in journal.batches.items():
        events = [_event(each) if progress.apply(each) and announcing else None for each in batch.reports]
        await lead.settle(order.id, file, list(zip(batch.reports, events, strict=True)))
    if journal.cancelled:
        await runs.cancel(order.id)
    versions = {each.agent: each.agent_version for each in progress.attempts.values() if each.agent_version}
    pins = {agent: version for agent, version in versions.items() if agent}
    await lead.open_run(order.id, restored=bool(progress.attempts), pins=pins)
    prefix = f"{order.id}/"
    in_flight = [key.removeprefix(prefix) for key in await lead.in_flight() if key.startswith(prefix)]
    return Agenda(progress, in_flight, cancelled=journal.cancelled)


def _event(report: Report) -> Event | None:
    if report.attempt:
        return Finished(record=report.attempt)
    if report.abandoned and is_attempt(report.job):
        return Retried(attempt=report.job, reason=report.abandoned.reason)
    if report.preflight and report.preflight.notes:
        return Line(type="note", text="\n".join(report.preflight.notes))
    return None
