"""Plans and records for tests, made by the code that makes real ones."""

import asyncio
import hashlib
from datetime import UTC, datetime, timedelta

from evalfarm.agents.spec import AgentSpec
from evalfarm.core import layout
from evalfarm.core.options import Options
from evalfarm.core.plan import EnvironmentSpec, EvalSpec, Plan, PlannedAttempt
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunOrder
from evalfarm.usage import Usage
from evalfarm_scheduler.summary import summarize

OUTCOMES = {"p": "pass", "f": "fail", "e": "error", "c": "cancelled"}


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def run_id(number):
    return f"{number:012x}"


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def an_eval(name="login", *, arms=("web",), agents=(), cases=(), options=None, runs=1, **fields):
    return EvalSpec(
        name=name,
        file="evals/a_eval.py",
        options=Options(runs=runs, **options or {}),
        environments=[EnvironmentSpec(name=arm) for arm in arms],
        compare=len(arms) > 1,
        agents=[AgentSpec(agent) if isinstance(agent, str) else agent for agent in agents],
        cases=cases if isinstance(cases, dict) else {case: case for case in cases},
        **fields,
    )


def a_plan(*evals, project="shop", bundle="code", **fields):
    return Plan(project=project, bundle=sha(bundle), evals=list(evals) or [an_eval()], **fields)


def attempts_of(plan, outcomes, extras=lambda attempt, outcome: {}):
    """`outcomes` has a word such as "ppfe" for each cell, in the plan's order, with a letter per attempt."""
    records = []
    for cell, letters in zip(plan.cells(), outcomes, strict=True):
        for number, letter in enumerate(letters, 1):
            attempt = PlannedAttempt(cell, number)
            fields = {"dir": layout.try_dir(attempt, "t1"), **extras(attempt, OUTCOMES[letter])}
            records.append(AttemptRecord.of(attempt, outcome=OUTCOMES[letter], **fields))
    return records


def an_order(number=1, *, age=0, project="shop", **fields):
    return RunOrder(id=run_id(number), project=project, created_at=days_ago(age), **fields)


def record_of(plan, attempts, *, number=1, age=0, status="complete", answers=(), compared=False):
    order = an_order(number, age=age, project=plan.project, compared=compared)
    spent = sum((attempt.spent for attempt in attempts), Usage())
    return summarize(order, plan, attempts, answers, status=status, spent=spent, finished_at=order.created_at)


def a_run(plan, *outcomes, **fields):
    return record_of(plan, attempts_of(plan, outcomes), **fields)


def a_file(path, content=b"content"):
    return Artifact.of(path.rpartition("/")[2].partition(".")[0], path, "image/png", content)


async def keys_under(store, folder):
    return {stored.key for stored in await store.list(folder)}


async def fill(store, keys):
    await asyncio.gather(*(store.put(key, b"content") for key in keys))
