import pytest

from tests.farm import Farm

KEYS = {
    "AGENT_KEY": "agent-made-up-6d1f08b2c7",
    "APP_KEY": "app-made-up-93e5a47c10",
    "OTHER_KEY": "other-made-up-2b8c55f9d4",
}


@pytest.fixture(scope="package")
def keyed_farm(tmp_path_factory):
    """A farm with secrets, and a gateway for the scripted agent."""
    settings = {"EVALFARM_SECRETS": ",".join(KEYS), "OWN_BASE_URL": "http://gateway.test"}
    with Farm(tmp_path_factory.mktemp("farm"), ("scheduler", "worker"), KEYS | settings) as farm:
        farm.keys = KEYS
        yield farm
