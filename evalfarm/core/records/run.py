"""The record of one run."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self, TypeVar

from evalfarm.core.options import RunOptions
from evalfarm.core.plan import Filters
from evalfarm.core.records.attempt import AttemptOutline, AttemptRecord
from evalfarm.core.records.questions import QuestionRecord
from evalfarm.core.records.regressions import Regressions
from evalfarm.core.records.statistics import CellRecord, Comparison, PoolRecord, Rate
from evalfarm.core.values import Value

#: `refused`: a worker found, before any attempt, that the run cannot work; `problems` says why.
#: `interrupted`: the private farm that drove it died; `--resume` finishes it.
Status = Literal["running", "interrupted", "complete", "cancelled", "budget", "refused"]


class RunOrder(Value):
    """A run that has been accepted and has not ended. It is in the store for as long as that holds."""

    format: Literal[1] = 1
    id: str
    project: str
    created_at: datetime
    #: 1, and one more for each resume.
    round: int = 1
    options: RunOptions = RunOptions()
    #: The run asked for a comparison; `against` is the run that it found, if any.
    compared: bool = False
    against: str | None = None
    #: Started by a private farm, so no other farm takes it up unasked.
    private: bool = False


class RunSummary(Rate):
    """A run as history lists it. `usage` also covers the questions."""

    format: Literal[1] = 1
    id: str
    status: Status
    project: str
    profile: str | None = None
    filters: Filters = Filters()
    commit: str | None = None
    branch: str | None = None
    bundle: str
    created_at: datetime
    finished_at: datetime | None = None
    planned: int
    #: The run that it was compared with.
    against: str | None = None
    regressed: bool = False
    #: Errors may hide a regression, so `previous` passes over it.
    inconclusive: bool = False
    #: A person accepted it as the reference for later runs, regressions and all.
    reference: bool = False
    #: Enough for a trend without opening each run. Lists of runs leave them out.
    pools: list[PoolRecord] = []


class RunOutline(RunSummary):
    """A record read without its attempts' details, in a third of the time."""

    round: int = 1
    options: RunOptions = RunOptions()
    problems: list[str] = []
    cells: list[CellRecord] = []
    comparisons: list[Comparison] = []
    questions: list[QuestionRecord] = []
    regressions: Regressions | None = None
    attempts: Sequence[AttemptOutline] = []


AnyRun = TypeVar("AnyRun", bound=RunOutline)


class RunRecord(RunOutline):
    """While a run is going, `attempts` holds those that have finished."""

    attempts: list[AttemptRecord] = []

    def with_regressions(self, regressions: Regressions) -> Self:
        verdict = regressions.model_dump(include={"against", "regressed", "inconclusive"})
        return self.model_copy(update={"regressions": regressions, **verdict})

    def summary(self) -> RunSummary:
        return RunSummary(**{name: getattr(self, name) for name in RunSummary.model_fields})
