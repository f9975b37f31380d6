"""What the scheduler gives a worker to do, and what the worker reports."""

from evalfarm.core.records.attempt import AbandonedTry, AttemptRecord
from evalfarm.core.records.questions import Answer, Pair
from evalfarm.core.values import Value
from evalfarm.usage import Usage

#: The id of a run's first job: can a worker import the evals, and has it their secrets and keys?
PREFLIGHT = "preflight"


def is_attempt(job: str) -> bool:
    cell, _, number = job.partition("-")
    return cell.isdigit() and number.isdigit()


class Job(Value):
    """A run's preflight, one of its attempts, or one pair of a question."""

    run: str
    #: `PREFLIGHT`, the attempt's id or the pair's.
    id: str
    pair: Pair | None = None
    #: For the preflight: this round has a `max_cost`. A resume can add one that the plan lacks.
    counts_cost: bool = False

    @property
    def key(self) -> str:
        return f"{self.run}/{self.id}"


class Preflight(Value):
    #: Each stops the run.
    problems: list[str] = []
    notes: list[str] = []


class Report(Value):
    """How one try at a job ended. Exactly one of the four results is set."""

    job: str
    try_id: str
    preflight: Preflight | None = None
    attempt: AttemptRecord | None = None
    answer: Answer | None = None
    abandoned: AbandonedTry | None = None
    #: The abandoned try uses up none of the job's tries: it was handed back, or the run has resumed since.
    free: bool = False
    #: From an earlier round of the run, whose spending is counted as a whole.
    carried: bool = False

    @property
    def usage(self) -> Usage:
        result = self.attempt or self.answer or self.abandoned
        return result.usage if result else Usage()
