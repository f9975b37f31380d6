import os
import shutil

import pytest

from tests.farm import REPOSITORY, Farm, Project, needs
from tests.sandboxes.rig import DEBIAN, GUEST

pytestmark = pytest.mark.slow


def check_examples(folder, env):
    shutil.copytree(REPOSITORY / "examples", folder, ignore=shutil.ignore_patterns(".evalfarm"))
    project = Project(folder, {"evalfarm.toml": (folder / "evalfarm.toml").read_text()}, env)
    result = project.run()
    assert result.code == 0, result.stderr
    assert "I am a script, not a model" in result.stderr
    attempt = result.attempt("sign-in page")
    assert [shot["name"] for shot in attempt["artifacts"]] == ["login", "home-on-a-phone"]
    assert "src/login.js" in result.file(attempt, "changes.diff").read_text()


def test_the_examples_pass_with_no_api_key(tmp_path, farm):
    needs("npm")
    check_examples(tmp_path / "examples", farm.client_env)


@pytest.mark.cluster
def test_the_examples_pass_in_pods_with_no_network(tmp_path):
    settings = {
        "EVALFARM_SANDBOX": "kubernetes",
        "EVALFARM_SANDBOX_NAMESPACE": "default",
        "EVALFARM_SANDBOX_IMAGE": DEBIAN,
        "EVALFARM_GUEST_IMAGE": GUEST,
        "EVALFARM_FARM_ID": f"examples-{os.urandom(4).hex()}",
    }
    with Farm(tmp_path, env=settings) as farm:
        check_examples(tmp_path / "examples", farm.client_env)
