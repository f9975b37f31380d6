"""Turns on a real farm with local sandboxes. One run serves every test."""

import base64
import json
import shutil
from pathlib import Path

import pytest

from tests.farm import Farm, Project


def scripted(folder, farm):
    root = shutil.copytree(Path(__file__).with_name("scripted"), folder / "project")
    return Project(root, {"evalfarm.toml": 'timeout = "2m"'}, farm.client_env)


@pytest.fixture(scope="module")
def run(tmp_path_factory, keyed_farm):
    return scripted(tmp_path_factory.mktemp("turns"), keyed_farm).run()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("command", id="a command's output is its message, and its exit code its status"),
        pytest.param("server", id="a server that the agent started stays up"),
        pytest.param("secrets", id="only named secrets reach the sandbox, and none reaches the body"),
        pytest.param("spelled out", id="a secret spelled out over several events is blanked"),
        pytest.param("own agent", id="a user's own agent has sessions, prices and the farm's gateway"),
        pytest.param("own gateway", id="an agent's base_url wins over the farm's"),
        pytest.param("prying", id="an agent cannot take any other variable from the farm"),
        pytest.param("long output", id="output over 10 MiB arrives whole"),
        pytest.param("flood", id="endless output fails the turn"),
        pytest.param("given up", id="a cancelled send ends the agent, and the next one works"),
        pytest.param("waits for the provider", id="the clock stops while the agent retries"),
        pytest.param("standard error", id="standard error is read in whole blanked lines, as it comes"),
        pytest.param("outlives", id="a command outlives its agent, unless the agent meant to stop it"),
    ],
)
def test_the_eval_passes(run, name):
    attempt = run.attempt(name)
    assert attempt["outcome"] == "pass", attempt["reason"]


def test_a_failed_turn_is_explained_in_the_runs_output(run):
    assert "shell failed its turn: it exited with 3" in run.output


def test_a_program_that_does_not_start_in_a_later_turn_is_an_error_and_not_a_failure(run):
    attempt = run.attempt("cannot resume")
    assert (attempt["outcome"], attempt["cause"]) == ("error", "setup_failed")
    assert "no such conversation" in attempt["reason"]
    assert run.file(attempt, "log.txt").read_text() == "two turns\n"


def test_no_secret_is_in_any_output_file_log_or_in_redis(run, keyed_farm):
    files = [path for folder in (run.out, keyed_farm.folder) for path in folder.rglob("*") if path.is_file()]
    assert {".aof", ".diff", ".json", ".log"} <= {path.suffix for path in files}
    forms = [
        form for key in keyed_farm.keys.values() for form in (key.encode(), base64.b64encode(key.encode()))
    ]
    for name, data in [("output", run.output.encode()), *((path, path.read_bytes()) for path in files)]:
        assert not any(form in data for form in forms), name


def test_a_turn_that_the_timeout_cut_short_keeps_its_transcript_diff_and_cost(run):
    attempt = run.attempt("timeout")
    assert (attempt["outcome"], attempt["cause"], attempt["usage"]["cost"]) == ("fail", "timeout", 0.5)
    assert json.loads(run.file(attempt, "transcript.json").read_text())[-1]["text"] == "working"
    assert "+half" in run.file(attempt, "changes.diff").read_text()


@pytest.mark.parametrize(
    ("case", "ending"),
    [
        ("401", ("error", "key_rejected", 1)),
        ("403", ("error", "key_rejected", 1)),
        ("529", ("error", "provider_overloaded", 3)),
        ("first 400", ("error", "model_failed", 1)),
        ("later 400", ("pass", None, 1)),
        ("parser", ("error", "eval_crashed", 1)),
    ],
)
def test_a_refusal_is_ruled_by_its_status_whatever_the_exit_code(run, case, ending):
    (attempt,) = (each for each in run.attempts("refused") if each["case"] == case)
    assert (attempt["outcome"], attempt["cause"], attempt["tries"]) == ending


def test_an_agent_that_retries_for_ever_is_an_error_and_not_a_timeout(tmp_path):
    settings = {"EVALFARM_PATIENCE": "0.2", "EVALFARM_SECRETS": "AGENT_KEY", "AGENT_KEY": "made-up"}
    with Farm(tmp_path, ("scheduler", "worker"), settings) as farm:
        attempt = scripted(tmp_path, farm).run("-k", "waits").attempt("waits for the provider")
    assert (attempt["outcome"], attempt["cause"]) == ("error", "provider_overloaded")
