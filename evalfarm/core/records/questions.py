"""Questions: the pairs that are asked about, their answers, and the tally."""

from typing import Literal

from evalfarm.core.plan import QuestionSpec
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.values import Value
from evalfarm.usage import Usage


class Pair(Value):
    """Two passing attempts of one case and number: one job for a worker."""

    #: Unique in the run, and the same whenever the same two attempts are paired for the same question.
    id: str
    question: QuestionSpec
    first: AttemptRecord
    second: AttemptRecord


class Answer(Value):
    #: The pair's id.
    id: str
    first_attempt: str
    second_attempt: str
    #: `split`: the two orders contradicted each other. `error`: no answer could be had.
    result: Literal["first", "second", "tie", "split", "error"]
    #: The model's reasons in each order, or the error.
    reasoning: list[str] = []
    usage: Usage = Usage()


class QuestionRecord(Value):
    eval: str
    text: str
    across: Literal["environment", "agent"]
    model: str | None
    #: The two environments or agents, and the agent or environment that both sides share.
    first: str
    second: str
    within: str | None
    first_wins: int
    second_wins: int
    ties: int
    splits: int
    errors: int
    #: Passing attempts that had no partner.
    unpaired: int
    #: Pairs that have no answer because the run has not ended, or ended early.
    unasked: int = 0
    #: Of the two-sided sign test; None with no wins.
    p_value: float | None
    #: `first` or `second`'s name, where the sign test tells them apart at 5%.
    winner: str | None = None
    answers: list[Answer]
