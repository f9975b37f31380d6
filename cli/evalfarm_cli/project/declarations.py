"""Checks what one `evaluate` or `group` was given."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalfarm.agents import Agent
from evalfarm.core.options import Options, RunOptions
from evalfarm.environment import Environment
from evalfarm.errors import UsageError
from evalfarm.evaluation import Compare, EvalOptions, Layer, Question
from evalfarm_cli.project.mistakes import checked, unknown_key

_KNOWN = EvalOptions.__annotations__.keys()


def check_layer(layer: Layer, root: Path) -> None:
    place = layer.origin.shown(root)
    if mistake := _mistake(layer.options):
        raise UsageError(f"{place}: {mistake}")
    checked(Options, {k: v for k, v in layer.options.items() if k in Options.model_fields}, lambda _: place)


def _mistake(given: Mapping[str, Any]) -> str | None:
    for key in given:
        if key in RunOptions.model_fields:
            return f"{key} holds for a whole run; set it in evalfarm.toml or on the command line"
        if key not in _KNOWN:
            return unknown_key((key,), _KNOWN)
    for key, (is_right, wanted) in _SHAPES.items():
        if (value := given.get(key)) is not None and not is_right(value):
            return f"{key} should be {wanted}, not {reprlib.repr(value)}"
    if compare := given.get("compare"):
        if given.get("environment"):
            return "give either environment or compare, whose arms are the environments"
        if name := _repeated([arm.name for arm in compare.arms]):
            return f'two arms of compare are named "{name}"; give each environment its own name'
    if isinstance(agents := given.get("agent"), list | tuple) and (
        name := _repeated([a.name for a in agents])
    ):
        return f'two agents are named "{name}"; tell them apart with name="..."'
    return None


def _are(kind: type, values: object) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, kind) for value in values)


def _repeated(names: Sequence[str]) -> str | None:
    return next((name for position, name in enumerate(names) if name in names[:position]), None)


_SHAPES: dict[str, tuple[Callable[[Any], object], str]] = {
    "environment": (
        lambda value: isinstance(value, Environment),
        "an Environment (for several, use compare)",
    ),
    "agent": (
        lambda value: isinstance(value, Agent) or (value and _are(Agent, value)),
        "an agent such as agents.ClaudeCode(), or a list of them",
    ),
    "cases": (
        lambda value: isinstance(value, Mapping) and value and _are(str, list(value)),
        "a dict of at least one case, from its name as text to its data",
    ),
    "compare": (
        lambda value: isinstance(value, Compare) and len(value.arms) > 1 and _are(Environment, value.arms),
        "Compare(baseline, [variant, ...]), of environments",
    ),
    "questions": (lambda value: _are(Question, value), "a list of Question(...)"),
}
