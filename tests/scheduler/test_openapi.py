"""Generated requests against the published description of the API."""

import subprocess
from pathlib import Path

import pytest

from tests.farm import EVALFARM, TOKEN, Farm, Project, environment

EVAL = "from evalfarm import evaluate\n@evaluate('e')\nasync def _(c): c.log('hello')\n"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.slow
def test_no_request_breaks_the_api_or_its_description(tmp_path):
    with Farm(tmp_path, ["scheduler", "worker"]) as farm:
        project = Project(tmp_path / "project", {"evals/a_eval.py": EVAL}, farm.client_env)
        run = project.command("run", "--json").record["id"]
        (tmp_path / "schemathesis.toml").write_text(
            f'[[operations]]\ninclude-path-regex = "run}}/."\nparameters = {{ "path.run" = "{run}" }}\n'
        )
        command = [Path(EVALFARM).with_name("schemathesis"), "run", f"{farm.url}/api/openapi.json"]
        command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--phases", "fuzzing"]
        command += ["--seed", "1", "--max-examples", "10", "--suppress-health-check", "all"]
        result = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
        log = farm.services["scheduler"][0].output()
    assert result.returncode == 0, result.stdout + result.stderr + log
    assert "Traceback" not in log
