"""A run's first job: finds what would spoil its attempts, before any sandbox starts or any agent is paid."""

from collections.abc import Iterator

from evalfarm.core.errors import SecretMissing
from evalfarm.core.jobs import Preflight
from evalfarm.core.models import missing_key, question_model
from evalfarm.core.plan import EvalSpec
from evalfarm.errors import UsageError
from evalfarm_worker import secrets
from evalfarm_worker.bodies.body import import_problems
from evalfarm_worker.bundles import Project
from evalfarm_worker.resources import Resources
from evalfarm_worker.turns import agent_problems


async def run_preflight(resources: Resources, project: Project) -> Preflight:
    evals = project.plan.evals
    problems = [
        *await import_problems(resources.forks, project),
        *(problem for spec in evals for problem in _problems(resources, project, spec)),
    ]
    notes = (note for spec in evals for each in spec.environments for note in resources.sandboxes.notes(each))
    return Preflight(problems=list(dict.fromkeys(problems)), notes=list(dict.fromkeys(notes)))


def _problems(resources: Resources, project: Project, spec: EvalSpec) -> Iterator[str]:
    for environment in spec.environments:
        if environment.workspace and not (project.root / environment.workspace).is_dir():
            yield (
                f'the workspace {environment.workspace} of environment "{environment.name}" is not in the '
                "bundle; if git ignores it, list it under `include` in evalfarm.toml"
            )
        for name in environment.secrets:
            try:
                secrets.resolve([name], resources.settings)
            except SecretMissing as error:
                yield str(error)
    for agent in spec.agents:
        yield from agent_problems(agent, project.plan, resources.settings)
    options = spec.options
    models = [options.judge.model, options.analysis.model, options.capture.model, options.question.model]
    try:
        models += (question_model(options, question.model) for question in spec.questions)
    except UsageError as error:
        yield f'eval "{spec.name}": {error}'
    for model in filter(None, models):
        if problem := missing_key(model, resources.settings.environ):
            yield problem
