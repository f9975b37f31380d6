"""Run records, made by the scheduler's own `summarize` from attempts that a test describes."""

from datetime import UTC, datetime

from evalfarm.core.plan import EnvironmentSpec, EvalSpec, Plan, interleave
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunOrder
from evalfarm.usage import Usage
from evalfarm_scheduler.summary import summarize

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def record_of(
    outcome, *, arms=("default",), runs=1, cases=(), options=None, status="complete", problems=(), **fields
):
    """`outcome` is a word, or a function of the planned attempt. `fields` go into every attempt."""
    spec = EvalSpec(
        name="page",
        file="evals/a_eval.py",
        options={"runs": runs, **(options or {})},
        environments=[EnvironmentSpec(name=name) for name in arms],
        compare=len(arms) > 1,
        cases=dict.fromkeys(cases, ""),
    )
    plan = Plan(project="shop", bundle="0" * 64, evals=[spec])
    planned = sorted(interleave(plan.cells()), key=lambda attempt: (attempt.cell.index, attempt.number))
    attempts = [
        AttemptRecord.of(
            each,
            outcome=outcome(each) if callable(outcome) else outcome,
            **{"dir": f"attempts/{each.id}", **fields},
        )
        for each in planned
    ]
    order = RunOrder(id="0123456789ab", project="shop", created_at=NOON)
    spent = sum((attempt.usage for attempt in attempts), Usage())
    return summarize(
        order, plan, attempts, [], status=status, spent=spent, problems=list(problems), finished_at=NOON
    )


def in_turn(*outcomes):
    return lambda attempt: outcomes[attempt.number - 1]
