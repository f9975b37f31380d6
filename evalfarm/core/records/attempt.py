"""The record of one attempt."""

from datetime import datetime
from typing import Self, TypeVar

from evalfarm.core.outcomes import Outcome
from evalfarm.core.plan import Key, PlannedAttempt
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.capture import CaptureRecord
from evalfarm.core.values import Value
from evalfarm.usage import Usage

#: The paths of an attempt's well-known `files`.
LOG_PATH = "log.txt"  # the body's lines
OUTPUT_PATH = "output.txt"  # setup's and the background processes' output
TRANSCRIPT_PATH = "transcript.json"  # a list of `Entry`, over all turns
DIFF_PATH = "changes.diff"
PAGES_PATH = "pages.json"  # capture name to `PageReport`


class Check(Value):
    label: str
    passed: bool
    detail: str | None = None


class VerdictRecord(Value):
    question: str
    passed: bool
    score: float
    threshold: float
    reasoning: str
    model: str
    usage: Usage
    #: The same references as in the attempt's `artifacts`.
    artifacts: list[Artifact] = []
    include: list[str] = []


class AbandonedTry(Value):
    """A try that did not count. What it spent still does."""

    try_id: str
    cause: str
    reason: str
    usage: Usage = Usage()


class CellKey(Value):
    eval: str
    agent: str | None
    environment: str
    case: str | None

    @property
    def key(self) -> Key:
        return self.eval, self.agent, self.environment, self.case


class AttemptOutline(CellKey):
    """What a list of attempts shows of each."""

    id: str
    number: int
    outcome: Outcome
    #: Why it did not pass: the outcome table's word for it, and a sentence for people.
    cause: str | None = None
    reason: str | None = None
    #: The folder of the try that counted, relative to the run's folder.
    dir: str
    #: The screenshots.
    artifacts: list[Artifact] = []
    captures: list[CaptureRecord] = []


AnyAttempt = TypeVar("AnyAttempt", bound=AttemptOutline)


class AttemptRecord(AttemptOutline):
    #: The last lines that the app wrote, for an attempt that did not pass.
    app_output: str | None = None
    tries: int = 1
    started_at: datetime | None = None
    seconds: float = 0
    #: Seconds per phase: sandbox, setup, agent, commands, capture, judge.
    phases: dict[str, float] = {}
    agent_version: str | None = None
    #: Of the try that counted: agent, judge and journeys together.
    usage: Usage = Usage()
    scores: dict[str, float] = {}
    checks: list[Check] = []
    #: Every file but the screenshots: logs, transcript, diff, journey pictures, baseline diffs.
    files: list[Artifact] = []
    verdicts: list[VerdictRecord] = []
    abandoned: list[AbandonedTry] = []

    @classmethod
    def of(cls, attempt: PlannedAttempt, **fields: object) -> Self:
        identity = dict(zip(("eval", "agent", "environment", "case"), attempt.cell.key, strict=True))
        return cls.model_validate({**identity, "id": attempt.id, "number": attempt.number, **fields})

    def given_up(self) -> AbandonedTry:
        """The try that counted, as one that does not."""
        cause, reason = self.cause or "internal", self.reason or ""
        return AbandonedTry(try_id=self.try_id, cause=cause, reason=reason, usage=self.usage)

    @property
    def try_id(self) -> str:
        return self.dir.rpartition("/")[2]

    @property
    def spent(self) -> Usage:
        """What all its tries spent."""
        return sum((abandoned.usage for abandoned in self.abandoned), self.usage)
