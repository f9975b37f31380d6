import pytest

from evalfarm.errors import UsageError
from evalfarm_cli.project.config import read_project
from evalfarm_cli.project.planning import check_out
from evalfarm_cli.project.selection import Choice
from tests.cli.samples import evals


@pytest.fixture
def plan(project):
    """Plans the project in this process, after writing `source` as its one eval file."""

    def make(source=None, toml=None, **choice):
        project.write({**(evals(source) if source else {}), **({"evalfarm.toml": toml} if toml else {})})
        chosen = Choice(**choice)
        with check_out(read_project(project.root), chosen.filters.paths) as checkout:
            return checkout.plan(chosen)

    return make


@pytest.fixture
def mistake(plan):
    """What planning is refused with."""

    def refusal(*arguments, **keywords):
        with pytest.raises(UsageError) as refused:
            plan(*arguments, **keywords)
        return str(refused.value)

    return refusal
