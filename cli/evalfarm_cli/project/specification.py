"""Turns a declared eval into plain data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalfarm.agents import Agent
from evalfarm.core.options import Options
from evalfarm.core.plan import EvalSpec, QuestionSpec
from evalfarm.environment import Environment
from evalfarm.errors import UsageError
from evalfarm.evaluation import Eval, Question
from evalfarm_cli.project.cascade import resolve
from evalfarm_cli.project.declarations import check_layer
from evalfarm_cli.project.definitions import Definitions
from evalfarm_cli.project.environments import DEFAULT_ENVIRONMENT, Environments
from evalfarm_cli.project.fingerprints import data_hash, source_hash
from evalfarm_cli.project.mistakes import checked

_COMPARISON_DEFAULTS = {"runs": 4}


def specify(
    file: str,
    declared: Eval,
    below: Sequence[Mapping[str, Any]],
    environments: Environments,
    definitions: Definitions,
    root: Path,
) -> EvalSpec:
    """`below` holds the layers of `evalfarm.toml`, which the eval's groups and the eval win over."""
    place = declared.origin.shown(root)
    for layer in declared.layers:
        check_layer(layer, root)
    arms = [environments.specify(environment) for environment in _arms(declared)]
    defaults = _COMPARISON_DEFAULTS if len(arms) > 1 else {}
    options = resolve(Options, [defaults, *below, *(layer.options for layer in declared.layers)])
    sides = {"environment": len(arms), "agent": len(declared.agents)}
    fields = {
        "name": declared.name,
        "file": file,
        "options": options,
        "environments": [arm.spec for arm in arms],
        "compare": len(arms) > 1,
        "agents": [agent.spec() for agent in declared.agents],
        "cases": {name: data_hash(data, root) for name, data in (declared.innermost("cases") or {}).items()},
        "questions": [_question(q, options, sides, place) for q in declared.innermost("questions") or ()],
        "source_hash": source_hash(declared.body),
        "definitions_hash": definitions.hash(declared.body),
        "agent_hashes": {agent.name: _agent_hash(agent, definitions, root) for agent in declared.agents},
        "environment_hashes": {arm.spec.name: arm.hash for arm in arms},
    }
    return checked(EvalSpec, fields, lambda _: place)


def _agent_hash(agent: Agent, definitions: Definitions, root: Path) -> str:
    """A built-in agent's class is left out, or an upgrade of evalfarm would read as an edit."""
    return data_hash([type(agent), vars(agent), definitions.hash(agent)], root)


def _arms(declared: Eval) -> list[Environment]:
    """`environment` and `compare` settle the same thing, so the nearer of the two wins."""
    for layer in reversed(declared.layers):
        if compare := layer.options.get("compare"):
            return list(compare.arms)
        if environment := layer.options.get("environment"):
            return [environment]
    return [DEFAULT_ENVIRONMENT]


def _question(question: Question, options: Options, sides: Mapping[str, int], place: str) -> QuestionSpec:
    fields = {
        "text": question.text,
        "across": question.across,
        "artifacts": options.question.artifacts if question.artifacts is None else question.artifacts,
        "model": question.model or options.question.model or options.analysis.model or options.judge.model,
    }
    spec = checked(QuestionSpec, fields, lambda _: f"{place}: Question")
    if sides[spec.across] < 2:
        needed = "a list of two or more agents" if spec.across == "agent" else 'compare (or across="agent")'
        raise UsageError(f'{place}: a question with across="{spec.across}" needs {needed}')
    if spec.model is None:
        raise UsageError(
            f"{place}: the question has no model; give it one, or set question.model or judge.model"
        )
    return spec
