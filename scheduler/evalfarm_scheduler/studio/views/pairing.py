"""Two arms, two agents or two runs, attempt against attempt."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.questions import Answer, QuestionRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.core.records.statistics import Comparison, PoolRecord

_PoolKey = tuple[str, str | None, str | None]


@dataclass
class Couple:
    """Two attempts of one case and number. One side can be missing."""

    left: AttemptRecord | None = None
    right: AttemptRecord | None = None
    answers: list[tuple[QuestionRecord, Answer]] = field(default_factory=list)

    @property
    def either(self) -> AttemptRecord:
        attempt = self.right or self.left
        assert attempt
        return attempt

    @property
    def shots(self) -> list[tuple[Artifact | None, Artifact | None]]:
        """Matched by name."""
        left, right = (_shots(attempt) for attempt in (self.left, self.right))
        return [(left.get(name), right.get(name)) for name in {**left, **right}]

    def differs(self, aspect: str) -> bool:
        """`aspect` is `outcome` or `picture`."""
        if not self.left or not self.right:
            return True
        if aspect == "outcome":
            return self.left.outcome != self.right.outcome
        return any(not left or not right or left.sha256 != right.sha256 for left, right in self.shots)


def pools_of(record: RunRecord, sides: Comparison) -> list[PoolRecord]:
    pools = {(pool.eval, pool.agent, pool.environment): pool for pool in record.pools}
    return [pools[key] for key in _keys(sides) if key in pools]


def questions_of(record: RunRecord, sides: Comparison) -> list[QuestionRecord]:
    wanted = sides.eval, sides.across, sides.baseline, sides.variant, sides.within
    return [q for q in record.questions if (q.eval, q.across, q.first, q.second, q.within) == wanted]


def couple_sides(record: RunRecord, sides: Comparison) -> list[Couple]:
    left, right = _keys(sides)
    couples: dict[object, Couple] = defaultdict(Couple)
    by_left = {}
    for attempt in record.attempts:
        if attempt.key[:3] == left:
            couple = by_left[attempt.id] = couples[attempt.case, attempt.number]
            couple.left = attempt
        elif attempt.key[:3] == right:
            couples[attempt.case, attempt.number].right = attempt
    for question in questions_of(record, sides):
        for answer in question.answers:
            by_left[answer.first_attempt].answers.append((question, answer))
    return list(couples.values())


def couple_runs(before: Iterable[AttemptRecord], after: Iterable[AttemptRecord]) -> list[Couple]:
    """In the later run's order, and then what only the earlier one has."""
    couples: dict[object, Couple] = defaultdict(Couple)
    for attempt in after:
        couples[attempt.key, attempt.number].right = attempt
    for attempt in before:
        couples[attempt.key, attempt.number].left = attempt
    return list(couples.values())


def _keys(sides: Comparison) -> list[_PoolKey]:
    return [
        (sides.eval, sides.within, side)
        if sides.across == "environment"
        else (sides.eval, side, sides.within)
        for side in (sides.baseline, sides.variant)
    ]


def _shots(attempt: AttemptRecord | None) -> dict[str, Artifact]:
    return {shot.name: shot for shot in attempt.artifacts} if attempt else {}
