"""Declaring evals: `evaluate`, `group`, `Compare` and `Question`."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from evalfarm.agents import Agent
from evalfarm.context import Context
from evalfarm.durations import Duration
from evalfarm.environment import Environment
from evalfarm.errors import UsageError
from evalfarm.origin import Origin, caller

Body = Callable[[Context], Awaitable[object]]
_Body = TypeVar("_Body", bound=Body)


@dataclass(frozen=True)
class Compare:
    """Runs one body in a baseline environment and in each variant. Only variants can fail the run."""

    baseline: Environment
    variants: Sequence[Environment] | Environment

    @property
    def arms(self) -> list[Environment]:
        """The baseline, then the variants."""
        return [self.baseline, *(self.variants if isinstance(self.variants, Sequence) else [self.variants])]


@dataclass(frozen=True)
class Question:
    """Asks a model, after the run, which of two passing attempts is better. It never changes an outcome.

    Args:
        text: The question.
        across: What differs between the two attempts.
        artifacts: Names of the captures that each side shows, or `True` for all.
        model: The model to ask. The default is `question.model`, then `analysis.model`, then the judge's.
    """

    text: str
    _: KW_ONLY
    across: Literal["environment", "agent"] = "environment"
    artifacts: Sequence[str] | bool | None = None
    model: str | None = None


class EvalOptions(TypedDict, total=False):
    """What `evaluate` and `group` take."""

    environment: Environment
    agent: Agent | Sequence[Agent]
    runs: int
    cases: Mapping[str, Any]
    timeout: Duration
    min_pass_rate: float
    tags: Sequence[str]
    capture: Mapping[str, Any]
    judge: Mapping[str, Any]
    analysis: Mapping[str, Any]
    question: Mapping[str, Any]
    history: Mapping[str, Any]
    compare: Compare
    questions: Sequence[Question]


@dataclass(frozen=True)
class Layer:
    """The options that one `group` or `evaluate` gave, as typed."""

    name: str
    options: Mapping[str, Any]
    origin: Origin


@dataclass(frozen=True)
class Eval:
    body: Body
    #: The groups from the outermost, then the eval's own.
    layers: tuple[Layer, ...]

    @property
    def name(self) -> str:
        return " / ".join(layer.name for layer in self.layers)

    @property
    def origin(self) -> Origin:
        return self.layers[-1].origin

    @property
    def agents(self) -> list[Agent]:
        chosen = self.innermost("agent") or []
        return list(chosen) if isinstance(chosen, list | tuple) else [chosen]

    def innermost(self, key: str) -> Any:
        """An option that is replaced whole, not merged: the nearest value, or None."""
        return next((layer.options[key] for layer in reversed(self.layers) if key in layer.options), None)


_groups: ContextVar[tuple[Layer, ...]] = ContextVar("groups", default=())
_declared: ContextVar[list[Eval] | None] = ContextVar("declared", default=None)


def evaluate(name: str, **options: Unpack[EvalOptions]) -> Callable[[_Body], _Body]:
    """Declares the decorated `async def` as an eval. It is called once per attempt, with a `Context`."""
    layers = (*_groups.get(), _layer("evaluate", name, options))

    def declare(body: _Body) -> _Body:
        if not bool(inspect.iscoroutinefunction(body)):
            raise UsageError(f'the body of eval "{name}" must be an `async def`')
        try:
            inspect.signature(body).bind(None)
        except TypeError:
            raise UsageError(f'the body of eval "{name}" must take one argument, the context') from None
        if (declared := _declared.get()) is not None:
            declared.append(Eval(body, layers))
        return body

    return declare


@contextmanager
def group(name: str, **options: Unpack[EvalOptions]) -> Iterator[None]:
    """Gives defaults to the evals inside, and puts its name before theirs: "group / eval"."""
    token = _groups.set((*_groups.get(), _layer("group", name, options)))
    try:
        yield
    finally:
        _groups.reset(token)


@contextmanager
def collecting(declared: list[Eval]) -> Iterator[None]:
    """Appends to `declared` each eval that is declared inside."""
    token = _declared.set(declared)
    try:
        yield
    finally:
        _declared.reset(token)


def _layer(function: str, name: object, options: Mapping[str, Any]) -> Layer:
    if not isinstance(name, str) or not name.strip():
        raise UsageError(f'{function} takes a name first, as in {function}("sign-in page")')
    return Layer(name, options, caller())
