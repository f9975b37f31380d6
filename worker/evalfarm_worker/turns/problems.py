"""What would spoil every attempt of an agent."""

from collections.abc import Iterator

from evalfarm.agents.spec import AgentSpec
from evalfarm.core.errors import SecretMissing
from evalfarm.core.models import price
from evalfarm.core.plan import Plan
from evalfarm.core.settings import Settings
from evalfarm.usage import Usage
from evalfarm_worker.secrets import resolve


def agent_problems(spec: AgentSpec, plan: Plan, settings: Settings) -> list[str]:
    return [f'agent "{spec.name}": {problem}' for problem in _problems(spec, plan, settings)]


def _problems(spec: AgentSpec, plan: Plan, settings: Settings) -> Iterator[str]:
    try:
        resolve(spec.secrets, settings)
    except SecretMissing as error:
        yield str(error)
    if plan.options.max_cost is not None and not has_price(spec):
        yield f"max_cost cannot be kept, because {_why_unpriced(spec)}"
    versions = {agent.version for each in plan.evals for agent in each.agents if agent.name == spec.name}
    if len(versions) > 1:
        asked = " and ".join(sorted(version or "any" for version in versions))
        yield f"one run uses one version, but its evals ask for {asked}; give each version its own name="


def has_price(spec: AgentSpec) -> bool:
    if spec.price or spec.reports_cost:
        return True
    return bool(spec.model and not price(spec.model, Usage(input_tokens=1)).unpriced_tokens)


def _why_unpriced(spec: AgentSpec) -> str:
    if spec.model:
        return f"its model {spec.model} has no known price; give the agent price=agents.Price(input, output)"
    if spec.version_command:
        return "it has no price until its model is known; give the agent model="
    return "it has no price; give a Command cost= (0 for a plain script), or any other agent model= or price="
