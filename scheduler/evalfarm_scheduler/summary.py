"""A run's record, worked out from its attempts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

from evalfarm.core.outcomes import Outcome
from evalfarm.core.plan import Cell, Key, Plan
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.questions import Answer
from evalfarm.core.records.run import RunOrder, RunRecord, Status
from evalfarm.core.records.statistics import CellRecord, Comparison, PoolRecord
from evalfarm.usage import Usage
from evalfarm_scheduler.fingerprints import fingerprints
from evalfarm_scheduler.pairs import tally
from evalfarm_scheduler.sides import Across, Sides, sides_of
from evalfarm_scheduler.statistics.intervals import difference, wilson
from evalfarm_scheduler.statistics.repeats import pass_at_k, pass_hat_k
from evalfarm_scheduler.statistics.sample import Sample

_OUTCOMES = get_args(Outcome)
_NOTHING_SPENT = Usage()


def summarize(
    order: RunOrder,
    plan: Plan,
    attempts: Sequence[AttemptRecord],
    answers: Iterable[Answer],
    *,
    status: Status,
    spent: Usage,
    problems: Iterable[str] = (),
    finished_at: datetime | None = None,
) -> RunRecord:
    """`attempts` are those with an outcome so far, and `spent` is the whole run's usage."""
    planned = plan.cells()
    by_cell: dict[Key, list[AttemptRecord]] = {cell.key: [] for cell in planned}
    for attempt in attempts:
        by_cell[attempt.key].append(attempt)
    cells = {
        cell.key: _cell(cell, by_cell[cell.key], fingerprint, order.compared)
        for cell, fingerprint in zip(planned, fingerprints(planned), strict=True)
    }
    return RunRecord(
        id=order.id,
        status=status,
        project=plan.project,
        profile=plan.profile,
        filters=plan.filters,
        commit=plan.commit,
        branch=plan.branch,
        bundle=plan.bundle,
        created_at=order.created_at,
        finished_at=finished_at,
        planned=plan.attempt_count,
        round=order.round,
        options=order.options,
        problems=list(problems),
        pools=list(_pools(by_cell)),
        cells=list(cells.values()),
        comparisons=[
            _comparison(sides, cells)
            for spec in plan.evals
            for across in get_args(Across)
            for sides in sides_of(spec, across)
        ],
        questions=tally(plan, attempts, answers),
        attempts=list(attempts),
        usage=spent,
        **_figures(attempts),
    )


def _figures(attempts: Sequence[AttemptRecord]) -> dict[str, Any]:
    """The fields of a `Rate`, but for its usage."""
    counts = dict.fromkeys(_OUTCOMES, 0)
    scores: dict[str, list[float]] = defaultdict(list)
    seconds = []
    for attempt in attempts:
        counts[attempt.outcome] += 1
        if attempt.outcome in ("pass", "fail"):
            seconds.append(attempt.seconds)
            for name, score in attempt.scores.items():
                scores[name].append(score)
    sample = Sample.of(counts)
    return {
        "counts": counts,
        "pass_rate": sample.rate if sample.size else None,
        "interval": wilson(sample.rate, sample.size) if sample.size else None,
        "pass_rate_with_errors": Sample.with_errors(counts).rate if counts["error"] else None,
        "scores": {name: _mean(values) for name, values in scores.items()},
        "mean_seconds": _mean(seconds) if seconds else None,
    }


def _mean(values: Sequence[float]) -> float:
    """Dividing first keeps huge scores from overflowing, and the bounds undo its rounding."""
    return min(max(sum(value / len(values) for value in values), min(values)), max(values))


def _spent(attempts: Sequence[AttemptRecord]) -> Usage:
    usages = [attempt.spent for attempt in attempts] or [_NOTHING_SPENT]
    return sum(usages[1:], usages[0])


def _cell(
    cell: Cell, attempts: Sequence[AttemptRecord], fingerprint: dict[str, str], compared: bool
) -> CellRecord:
    figures = _figures(attempts)
    sample = Sample.of(figures["counts"])
    minimum = _minimum(cell, compared)
    return CellRecord(
        eval=cell.eval.name,
        agent=cell.agent_name,
        environment=cell.environment.name,
        case=cell.case,
        usage=_spent(attempts),
        pass_at_k=pass_at_k(sample),
        pass_hat_k=pass_hat_k(sample),
        min_pass_rate=minimum,
        under_minimum=minimum is not None and sample.size > 0 and sample.rate < minimum,
        is_baseline=cell.is_baseline,
        fingerprint=fingerprint,
        **figures,
    )


def _minimum(cell: Cell, compared: bool) -> float | None:
    chosen = cell.eval.options.min_pass_rate
    if cell.is_baseline:
        return None
    return 1.0 if chosen is None and not compared else chosen


def _pools(by_cell: Mapping[Key, list[AttemptRecord]]) -> Iterator[PoolRecord]:
    pooled: dict[tuple[str, str | None, str], list[AttemptRecord]] = defaultdict(list)
    cases: Counter[tuple[str, str | None, str]] = Counter()
    for key, attempts in by_cell.items():
        pooled[key[:3]] += attempts
        cases[key[:3]] += key[3] is not None
    for (name, agent, environment), attempts in pooled.items():
        yield PoolRecord(
            eval=name,
            agent=agent,
            environment=environment,
            cases=cases[name, agent, environment],
            usage=_spent(attempts),
            **_figures(attempts),
        )


def _comparison(sides: Sides, cells: Mapping[Key, CellRecord]) -> Comparison:
    samples = ((Sample.of(cells[a].counts), Sample.of(cells[b].counts)) for a, b in sides.cells())
    strata = [(first, second) for first, second in samples if first.size and second.size]
    lift, interval = difference(strata) if strata else (None, None)
    return Comparison(
        eval=sides.eval.name,
        across=sides.across,
        baseline=sides.first,
        variant=sides.second,
        within=sides.within,
        cases=len(strata) if sides.eval.cases else 0,
        lift=lift,
        interval=interval,
        different=interval is not None and not interval[0] <= 0 <= interval[1],
    )
