"""The bodies of the scheduler's HTTP API."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from evalfarm.core.options import RunOptions
from evalfarm.core.plan import Name, Plan
from evalfarm.core.records.run import RunSummary
from evalfarm.core.values import Seconds, Value

#: Client and scheduler must agree on this.
PROTOCOL = 1

RunId = Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]


class Problem(Value):
    """The body of every answer with a status of 400 or more."""

    detail: str


class Capacity(Value):
    count: int
    slots: int
    busy: int
    queued: int


class Health(Value):
    protocol: int
    version: str
    farm: str
    #: The farm is read-only, or the caller's token is the read token.
    read_only: bool
    can_write: bool
    #: None while Redis is away.
    workers: Capacity | None
    capture_nodes: Capacity | None


class Submission(Value):
    #: Chosen by the client, so that sending the same submission twice starts one run.
    id: RunId
    plan: Plan
    #: A run, `previous` or `previous:PROFILE`.
    against: str | None = None


class Resumption(Value):
    #: Those that are set replace the run's own.
    options: RunOptions = RunOptions()
    #: The run's round as the client saw it, so that sending the same resumption twice opens one round.
    after_round: int | None = None


class Accepted(Value):
    id: str


class RunList(Value):
    #: Newest first.
    runs: list[RunSummary]
    #: How many there are on all pages.
    total: int


class PushedProject(Value):
    format: Literal[1] = 1
    name: Name
    #: The plan with no profile, and one for each profile.
    plans: list[Plan] = Field(min_length=1)
    #: Set by the farm.
    pushed_at: datetime | None = None


class Approval(Value):
    #: Only shots whose eval, agent, environment, case or name contains this.
    keyword: str | None = None
    #: Only this attempt's shots, or only the shots of this name.
    attempt: str | None = None
    name: str | None = None
    #: Accepts the run as the reference for `previous`, and promotes no shot.
    as_reference: bool = False


class Approved(Value):
    #: One line per shot promoted, and one per shot left, with the reason.
    promoted: list[str] = []
    skipped: list[str] = []
    #: Shots that already matched their baselines.
    unchanged: int = 0


class Pruning(Value):
    older_than: Seconds
    project: str | None = None
    dry_run: bool = False


class Pruned(Value):
    """What was removed, or with `dry_run` what would be."""

    runs: list[str]
    bundles: int
    #: Files that no record keeps, such as the late uploads of abandoned tries.
    strays: int = 0
    bytes: int
    #: Runs that are old enough and stay all the same, each with the reason.
    spared: dict[str, str] = {}
