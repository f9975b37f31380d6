"""The plan: all that a farm needs to know about a run, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from evalfarm.agents.agent import AgentSpec
from evalfarm.core.limits import MAX_ATTEMPTS, MAX_NAME_LENGTH
from evalfarm.core.options import Options, RunOptions
from evalfarm.core.values import Timeout, Value

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f\x7f]+$")]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
#: A cell's eval, agent, environment and case.
Key = tuple[str, str | None, str, str | None]


class EnvironmentSpec(Value):
    """An `Environment`, checked."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: Name
    image: str | None = None
    #: Relative to the bundle's root.
    workspace: str | None = None
    files: dict[str, bytes] = {}
    setup: list[str] = []
    setup_timeout: Timeout = 600
    env: dict[VariableName, str] = {}
    secrets: list[VariableName] = []
    user: str | None = None
    cpu: str | None = Field(default=None, pattern=r"^\d+(\.\d+)?m?$")
    memory: str | None = Field(default=None, pattern=r"^\d+(\.\d+)?([KMGT]i|[kMGT])$")
    network: Literal["internet", "none"] = "internet"


class QuestionSpec(Value):
    """A `Question`, with the `question` option filled in."""

    text: str
    across: Literal["environment", "agent"]
    artifacts: list[str] | bool = False
    model: str | None = None


class EvalSpec(Value):
    name: Name
    #: Relative to the bundle's root.
    file: str
    options: Options = Options()
    #: With `compare`, the first is the baseline and the rest are its variants.
    environments: list[EnvironmentSpec] = Field(min_length=1)
    compare: bool = False
    agents: list[AgentSpec] = []
    #: Case name to a hash of its data.
    cases: dict[Name, str] = {}
    questions: list[QuestionSpec] = []
    #: A hash of the body's source, to tell an edited eval from a regression.
    source_hash: str = ""
    #: A hash of the constants, and the project's functions and classes, that the body uses.
    definitions_hash: str = ""
    #: Agent name to a hash of its arguments and, for a project's own, its class.
    agent_hashes: dict[str, str] = {}
    #: Environment name to a hash of its specification and its workspace's files.
    environment_hashes: dict[str, str] = {}

    @property
    def attempt_count(self) -> int:
        return self.options.runs * len(self.environments) * (len(self.agents) or 1) * (len(self.cases) or 1)


@dataclass(frozen=True, slots=True)
class Cell:
    """One eval with one agent, environment and case."""

    index: int
    eval: EvalSpec
    agent: AgentSpec | None
    environment: EnvironmentSpec
    case: str | None

    @property
    def agent_name(self) -> str | None:
        return self.agent.name if self.agent else None

    @property
    def key(self) -> Key:
        """What identifies the cell from one run to the next."""
        return self.eval.name, self.agent_name, self.environment.name, self.case

    @property
    def is_baseline(self) -> bool:
        return self.eval.compare and self.environment.name == self.eval.environments[0].name


@dataclass(frozen=True, slots=True)
class PlannedAttempt:
    cell: Cell
    number: int

    @property
    def id(self) -> str:
        return f"{self.cell.index + 1}-{self.number}"


class Filters(Value):
    """How the evals were chosen. Runs are comparable when these are equal."""

    paths: list[str] = []
    keywords: list[str] = []
    tags: list[str] = []


class Plan(Value):
    format: Literal[1] = 1
    project: Name
    profile: Name | None = None
    filters: Filters = Filters()
    commit: str | None = None
    branch: str | None = None
    #: The SHA-256 of the project's bundle.
    bundle: Sha256
    options: RunOptions = RunOptions()
    evals: list[EvalSpec] = Field(min_length=1)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.attempt_count > MAX_ATTEMPTS:
            raise ValueError(f"{self.attempt_count:,} attempts are planned; a run can have {MAX_ATTEMPTS:,}")
        return self

    @property
    def attempt_count(self) -> int:
        return sum(spec.attempt_count for spec in self.evals)

    def cells(self) -> list[Cell]:
        """Every cell. The arms and agents of one case are neighbours."""
        combinations = (
            (spec, agent, environment, case)
            for spec in self.evals
            for case in list[str | None](spec.cases) or [None]
            for agent in list[AgentSpec | None](spec.agents) or [None]
            for environment in spec.environments
        )
        return [Cell(index, *combination) for index, combination in enumerate(combinations)]


def interleave(cells: list[Cell]) -> Iterator[PlannedAttempt]:
    """Every cell's first attempt, then every second one, so that drift over time favours no arm."""
    number = 1
    while cells:
        yield from (PlannedAttempt(cell, number) for cell in cells)
        cells = [cell for cell in cells if cell.eval.options.runs > number]
        number += 1


def find_attempt(cells: list[Cell], attempt_id: str) -> PlannedAttempt:
    position, number = attempt_id.split("-")
    return PlannedAttempt(cells[int(position) - 1], int(number))
