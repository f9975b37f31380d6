"""A run's first job: finds what would spoil its attempts, before any sandbox starts or any agent is paid."""

import asyncio
from collections.abc import Iterator

from evalfarm.agents.spec import AgentSpec
from evalfarm.core.errors import SecretMissing
from evalfarm.core.jobs import Job, Preflight
from evalfarm.core.models import missing_key, price, question_model
from evalfarm.core.models.providers import provider_of
from evalfarm.core.plan import Plan
from evalfarm.core.settings import Settings
from evalfarm.errors import UsageError
from evalfarm.usage import Usage
from evalfarm_worker import secrets
from evalfarm_worker.bodies.rehearsal import import_problems
from evalfarm_worker.bundles import Project
from evalfarm_worker.resources import Resources
from evalfarm_worker.turns import agent_problems
from evalfarm_worker.turns.problems import has_price


async def run_preflight(resources: Resources, project: Project, job: Job) -> Preflight:
    plan = project.plan
    problems = await import_problems(resources.forks, project)
    # In a thread, since the price list is slow to load.
    problems += await asyncio.to_thread(list, _problems(resources.settings, project))
    notes = [
        note for spec in plan.evals for each in spec.environments for note in resources.sandboxes.notes(each)
    ]
    if job.counts_cost and not problems:
        notes += await asyncio.to_thread(list, _uncounted(resources.settings, plan))
    return Preflight(problems=list(dict.fromkeys(problems)), notes=list(dict.fromkeys(notes)))


def _problems(settings: Settings, project: Project) -> Iterator[str]:
    plan = project.plan
    for environment in (each for spec in plan.evals for each in spec.environments):
        if environment.workspace and not (project.root / environment.workspace).is_dir():
            yield (
                f'the workspace {environment.workspace} of environment "{environment.name}" is not in the '
                "bundle; if git ignores it, list it under `include` in evalfarm.toml"
            )
        for name in environment.secrets:
            try:
                secrets.resolve([name], settings)
            except SecretMissing as error:
                yield str(error)
    for agent in _agents(plan):
        yield from agent_problems(agent, plan, settings)
    for spec in plan.evals:
        for question in spec.questions:
            try:
                question_model(spec.options, question.model)
            except UsageError as error:
                yield f'eval "{spec.name}": {error}'
    yield from filter(None, (missing_key(model, settings.environ) for model in _models(plan)))


def _uncounted(settings: Settings, plan: Plan) -> Iterator[str]:
    for model in _models(plan):
        if price(model, Usage(input_tokens=1), provider_of(model).url(settings.environ)).unpriced_tokens:
            yield f'max_cost does not count model "{model}", which has no known price; max_tokens does'
    for agent in _agents(plan):
        if not has_price(agent):
            yield f'max_cost does not count agent "{agent.name}", which has no price'


def _agents(plan: Plan) -> list[AgentSpec]:
    return list(dict.fromkeys(agent for spec in plan.evals for agent in spec.agents))


def _models(plan: Plan) -> list[str]:
    """Those that the options and the questions name."""
    named: list[str | None] = []
    for spec in plan.evals:
        options = spec.options
        named += options.judge.model, options.analysis.model, options.capture.model, options.question.model
        named += (question.model for question in spec.questions)
    return list(dict.fromkeys(filter(None, named)))
