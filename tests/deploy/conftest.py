import pytest

from tests.deploy.chart import render, values_in
from tests.deploy.installed import installed_farm  # noqa: F401


@pytest.fixture
def defaults():
    return render()


@pytest.fixture
def everything():
    return render(values_in("everything.yaml"))
