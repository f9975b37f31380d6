import shutil

import pytest

from tests.farm import REPOSITORY, Project, needs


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
