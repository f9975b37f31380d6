"""Plans and reports for tests of dispatch, with no eval file behind them."""

import itertools
from datetime import UTC, datetime

from evalfarm.agents.spec import AgentSpec
from evalfarm.core import layout
from evalfarm.core.jobs import PREFLIGHT, Preflight, Report
from evalfarm.core.ledger.lead import Ending
from evalfarm.core.outcomes import ruling_for
from evalfarm.core.plan import EnvironmentSpec, EvalSpec, Plan, find_attempt
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunOrder
from evalfarm.usage import Usage
from evalfarm_scheduler.dispatch.agenda import Agenda
from evalfarm_scheduler.dispatch.progress import Progress

_ids = itertools.count()


def spec(name="eval", runs=1, agents=(), images=(None,), **fields):
    return EvalSpec(
        name=name,
        file="evals/a_eval.py",
        options={"runs": runs},
        environments=[EnvironmentSpec(name=image or "default", image=image) for image in images],
        agents=[AgentSpec(name=agent) for agent in agents],
        **fields,
    )


def agenda(*specs, **options):
    """A run that is past its preflight."""
    order = RunOrder(id=f"{next(_ids):012x}", project="p", created_at=datetime.now(UTC), options=options)
    progress = Progress(order, Plan(project="p", bundle="0" * 64, evals=specs))
    progress.apply(Report(job=PREFLIGHT, try_id="p", preflight=Preflight()))
    return Agenda(progress)


def attempt_report(cells, job, try_id, cause=None, cost=0):
    attempt = find_attempt(cells, job)
    record = AttemptRecord.of(
        attempt,
        outcome=ruling_for(cause).outcome if cause else "pass",
        cause=cause,
        reason=cause,
        dir=layout.try_dir(attempt, try_id),
        usage=Usage(cost=cost),
    )
    return Report(job=job, try_id=try_id, attempt=record)


def end(run, job, cause=None, cost=0, lost=False):
    """Ends the job's try as a worker's report would, or as a lost lease."""
    try_id = f"t{next(_ids)}"
    report = None if lost else attempt_report(run.progress.cells, job, try_id, cause, cost)
    run.progress.apply(run.progress.rule(Ending(run.id, job, try_id, Usage(cost=cost), report), None))
    run.land(job)
