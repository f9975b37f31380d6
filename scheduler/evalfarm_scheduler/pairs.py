"""Questions: which attempts meet, and what the answers add up to."""

import contextlib
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evalfarm.core.models import question_model
from evalfarm.core.plan import Key, Plan, QuestionSpec
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.questions import Answer, Pair, QuestionRecord
from evalfarm.errors import UsageError
from evalfarm_scheduler.sides import Sides, sides_of
from evalfarm_scheduler.statistics.significance import sign_test

_LEVEL = 0.05


@dataclass(frozen=True)
class _Contest:
    """One question, put to two sides."""

    question: QuestionSpec
    sides: Sides
    pairs: list[Pair]
    unpaired: int


def pair_up(plan: Plan, attempts: Iterable[AttemptRecord]) -> list[Pair]:
    """For each question, the passing attempts of the two sides that share a case and a number."""
    return [pair for contest in _contests(plan, attempts) for pair in contest.pairs]


def tally(plan: Plan, attempts: Iterable[AttemptRecord], answers: Iterable[Answer]) -> list[QuestionRecord]:
    """An answer counts once, and only if it is about a pair of these attempts."""
    by_pair = {answer.id: answer for answer in answers}
    return [
        _record(contest, [by_pair[pair.id] for pair in contest.pairs if pair.id in by_pair])
        for contest in _contests(plan, attempts)
    ]


def _contests(plan: Plan, attempts: Iterable[AttemptRecord]) -> Iterator[_Contest]:
    asking = {spec.name for spec in plan.evals if spec.questions}
    passing: dict[Key, dict[int, AttemptRecord]] = defaultdict(dict)
    for attempt in attempts:
        if attempt.outcome == "pass" and attempt.eval in asking:
            passing[attempt.key][attempt.number] = attempt
    for spec in plan.evals:
        for position, question in enumerate(spec.questions):
            for sides in sides_of(spec, question.across):
                pairs, passed = [], 0
                for first_cell, second_cell in sides.cells():
                    firsts, seconds = passing[first_cell], passing[second_cell]
                    passed += len(firsts) + len(seconds)
                    for number in sorted(firsts.keys() & seconds.keys()):
                        pairs.append(_pair(position, question, firsts[number], seconds[number]))
                yield _Contest(question, sides, pairs, passed - 2 * len(pairs))


def _pair(position: int, question: QuestionSpec, first: AttemptRecord, second: AttemptRecord) -> Pair:
    # `dir` names the try, so an answer about a try that was redone is not taken for the new one's.
    identity = f"{position} {first.id} {first.dir} {second.id} {second.dir}"
    pair_id = hashlib.sha256(identity.encode()).hexdigest()[:20]
    return Pair(id=pair_id, question=question, first=first, second=second)


def _record(contest: _Contest, answers: list[Answer]) -> QuestionRecord:
    sides = contest.sides
    results = Counter(answer.result for answer in answers)
    first_wins, second_wins = results["first"], results["second"]
    p_value = sign_test(first_wins, second_wins) if first_wins + second_wins else None
    leader = sides.first if first_wins > second_wins else sides.second
    model = None
    with contextlib.suppress(UsageError):  # a run that was refused for want of one has a record too
        model = question_model(sides.eval.options, contest.question.model)
    return QuestionRecord(
        eval=sides.eval.name,
        text=contest.question.text,
        across=sides.across,
        model=model,
        first=sides.first,
        second=sides.second,
        within=sides.within,
        first_wins=first_wins,
        second_wins=second_wins,
        ties=results["tie"],
        splits=results["split"],
        errors=results["error"],
        unpaired=contest.unpaired,
        unasked=len(contest.pairs) - len(answers),
        p_value=p_value,
        winner=leader if p_value is not None and p_value <= _LEVEL else None,
        answers=answers,
    )
