"""The four real agents, in pods, against a stand-in provider. One run serves every test.

`scripts/dev-agents` builds their image. With RECORD_AGENTS=1 the run also renews the parsers' fixtures.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from evalfarm.core.models import price
from evalfarm.usage import Usage
from tests.agents.provider import CACHED, INPUT, OUTPUT, stand_in_provider
from tests.agents.registry import stand_in_registry
from tests.farm import REPOSITORY, Farm, Project
from tests.sandboxes.rig import GUEST

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1200)]

HERE = Path(__file__).parent
NODE = "10.213.0.1"
KEYS = {
    "ANTHROPIC_API_KEY": "sk-ant-made-up-4f1c9a7e",
    "OPENAI_API_KEY": "sk-made-up-83be02d6",
    "GEMINI_API_KEY": "AIza-made-up-57aa31c0",
    "SHARED_KEY": "shared-made-up-c29d640b",
}
MODELS = {
    "claude-code": "anthropic:claude-sonnet-4-5",
    "codex": "openai:gpt-5.5",
    "gemini-cli": "google:gemini-2.5-pro",
    "opencode": "anthropic:claude-sonnet-4-5",
}
VERSIONS = {
    name.lower().replace("_", "-"): version
    for name, version in re.findall(r"(?m)^(\w+)=([\d.]+)$", (REPOSITORY / "scripts/dev-agents").read_text())
}

FOR_THE_EXAMPLE = {
    "Write index.html": "SHELL: echo 'Espresso 3, Latte 4' > index.html",
    "Add Mocha": "SHELL: echo 'Mocha 5' >> index.html; python3 -m http.server 8000 &",
}

each_agent = pytest.mark.parametrize("agent", MODELS)


@pytest.fixture(scope="module")
def provider():
    with stand_in_provider(NODE, FOR_THE_EXAMPLE) as running:
        yield running


@pytest.fixture(scope="module")
def pod_farm(tmp_path_factory, provider):
    settings = {
        "EVALFARM_SANDBOX": "kubernetes",
        "EVALFARM_SANDBOX_NAMESPACE": "default",
        "EVALFARM_SANDBOX_IMAGE": "localhost/evalfarm-agents:dev",
        "EVALFARM_GUEST_IMAGE": GUEST,
        "EVALFARM_FARM_ID": f"agents-{os.urandom(4).hex()}",
        "EVALFARM_SECRETS": ",".join(KEYS),
        "EVALFARM_SLOTS": 6,
        "ANTHROPIC_BASE_URL": f"{provider.url}/ok-farm",
    }
    with Farm(tmp_path_factory.mktemp("farm"), env=settings | KEYS) as farm:
        yield farm


@pytest.fixture(scope="module")
def run(tmp_path_factory, pod_farm, provider):
    recordings = tmp_path_factory.mktemp("recordings")
    root = shutil.copytree(HERE / "programs", pod_farm.folder / "project")
    with stand_in_registry(NODE) as registry:
        addresses = f"PROVIDER, REGISTRY, RECORDINGS = {(provider.url, registry, str(recordings))!r}"
        result = Project(
            root, {"evals/addresses.py": addresses, "evalfarm.toml": 'timeout = "5m"'}, pod_farm.client_env
        ).run()
    if os.environ.get("RECORD_AGENTS"):
        for scene in ("work", "rejected", "bad-key", "overloaded", "no-model", "turn-limit", "retried"):
            for recording in recordings.glob(f"*.{scene}.txt"):
                keep_first_try(recording, turns=2 if scene == "work" else 1)
    return result


def keep_first_try(recording, turns):
    kept = recording.read_text().split("> begin\n")[1 : turns + 1]
    (HERE / "fixtures" / recording.name).write_text("".join(f"> begin\n{turn}" for turn in kept))


def attempt(run, eval_name, agent):
    return next(each for each in run.attempts(eval_name) if each["agent"] == agent)


def ending(run, eval_name, agent):
    found = attempt(run, eval_name, agent)
    print(found["reason"])
    return found["outcome"], found["cause"], found["tries"]


def turns(run, agent):
    return list(map(json.loads, run.file(attempt(run, "work", agent), "log.txt").read_text().splitlines()))


def transcript(run, eval_name, agent):
    return json.loads(run.file(attempt(run, eval_name, agent), "transcript.json").read_text())


@each_agent
def test_servers_that_the_agent_left_running_are_captured(run, agent):
    assert ending(run, "work", agent) == ("pass", None, 1)
    assert [shot["name"] for shot in attempt(run, "work", agent)["artifacts"]] == ["port-8001", "port-8002"]


@each_agent
def test_two_sends_are_one_conversation(run, agent):
    said = [(turn["status"], turn["text"]) for turn in turns(run, agent)]
    assert said == [("completed", "I have heard 1 prompts."), ("completed", "I have heard 2 prompts.")]


@each_agent
def test_each_turn_gives_the_changes_since_setup(run, agent):
    first, second = (set(re.findall(r"(?m)^\+\+\+ b/(.+)", turn["diff"])) for turn in turns(run, agent))
    assert (first, second) == ({"index.html", "key.txt"}, {"index.html", "key.txt", "second.txt"})
    assert "+<h1>Edited</h1>" in run.file(attempt(run, "work", agent), "changes.diff").read_text()


@each_agent
def test_the_transcript_has_one_form_and_a_429_in_it_is_no_error(run, agent):
    entries = transcript(run, "work", agent)
    assert [entry["kind"] for entry in entries[:3]] == ["user", "tool_call", "tool_result"]
    assert [entry["kind"] for entry in entries[-4:]] == ["user", "tool_call", "tool_result", "assistant"]
    call, result = entries[1:3]
    assert "index.html" in json.loads(call["text"])["command"]
    assert (result["tool"], result["call_id"]) == (call["tool"], call["call_id"])
    assert "429 Too Many Requests" in result["text"]


@each_agent
def test_each_turn_has_its_own_tokens_and_cost(run, agent):
    each_request = price(MODELS[agent], Usage(INPUT, OUTPUT, CACHED)).cost
    assert each_request > 0
    for turn, requests in zip(turns(run, agent), (5, 2), strict=True):
        tokens = [turn[f"{kind}_tokens"] for kind in ("input", "cache_read", "output", "unpriced")]
        assert tokens == [requests * INPUT, requests * CACHED, requests * OUTPUT, 0]
        assert turn["cost"] == pytest.approx(requests * each_request)
    assert attempt(run, "work", agent)["usage"]["cost"] == pytest.approx(7 * each_request)


def test_each_provider_gets_its_own_key(run, provider):
    heard = {
        (re.search("messages|responses|Generate", each.path)[0], each.key)
        for each in provider.heard("ok-work")
    }
    assert heard == set(zip(("messages", "responses", "Generate"), KEYS.values(), strict=False))
    assert {each.key for each in provider.heard("ok-installed")} == {KEYS["SHARED_KEY"]}


@each_agent
def test_an_agent_has_only_its_own_key_and_it_is_blanked(run, agent):
    assert turns(run, agent)[0]["diff"].count("+[redacted]\n") == 1
    assert "[redacted]" in transcript(run, "work", agent)[4]["text"]


def test_no_key_is_in_anything_that_the_run_wrote(run):
    farm = run.out.parent
    files = [path for path in farm.rglob("*") if path.is_file()]
    assert {"run.json", "transcript.json", "worker-0.log"} <= {path.name for path in files}
    for key in KEYS.values():
        assert key not in run.output
        assert [path for path in files if key.encode() in path.read_bytes()] == []


@each_agent
def test_a_rejected_key_is_an_error_that_is_not_tried_again(run, agent):
    assert ending(run, "rejected", agent) == ("error", "key_rejected", 1)


def test_googles_400_for_a_wrong_key_is_a_rejected_key(run):
    assert ending(run, "bad google key", "gemini-cli") == ("error", "key_rejected", 1)


@each_agent
def test_an_overloaded_provider_is_an_error_after_three_tries(run, agent):
    assert ending(run, "overloaded", agent) == ("error", "provider_overloaded", 3)


@each_agent
def test_an_unknown_model_is_an_error(run, agent):
    assert ending(run, "no such model", agent) == ("error", "model_failed", 1)


@each_agent
def test_an_argument_that_the_program_refuses_is_an_error(run, agent):
    assert ending(run, "wrong flag", agent) == ("error", "setup_failed", 1)
    assert "did not start" in attempt(run, "wrong flag", agent)["reason"]


def test_a_body_cannot_catch_a_providers_fault(run):
    assert "the body caught" not in run.output


def test_a_429_that_the_agent_gets_past_is_no_error(run, provider):
    assert ending(run, "retried", "claude-code") == ("pass", None, 1)
    assert len(provider.heard("flaky-retried")) == 4


@pytest.mark.parametrize(("agent", "status"), [("gemini-cli", 429), ("opencode", None)])
def test_a_retry_that_has_no_event_is_read_from_standard_error(run, agent, status):
    assert ending(run, "waited", agent) == ("pass", None, 1)
    statuses = json.loads(run.file(attempt(run, "waited", agent), "log.txt").read_text())
    assert statuses.count(status) >= 2


def test_an_agents_own_turn_limit_leaves_it_to_the_checks(run):
    assert ending(run, "turn limit", "claude-code") == ("pass", None, 1)


@each_agent
def test_a_turn_that_is_cut_short_keeps_its_transcript_and_cost(run, agent):
    usage = attempt(run, "cut short", agent)["usage"]
    # OpenCode gives a request's usage only once its tools have finished.
    assert usage["input_tokens"] == (1 if agent == "opencode" else 2) * INPUT
    assert usage["cost"] > 0
    assert "touch one" in transcript(run, "cut short", agent)[1]["text"]


@each_agent
def test_the_images_program_is_used_and_its_version_recorded(run, agent):
    found = attempt(run, "work", agent)
    assert found["agent_version"] == VERSIONS[agent]
    installing = re.findall(rf"(?m)^ *(.+?) \[{agent}\b.*installing {agent}.*starts faster", run.stderr)
    assert set(installing) - {"no npm"} == {"installed"}


@each_agent
def test_a_missing_program_is_installed_for_an_ordinary_user(run, agent):
    assert ending(run, "installed", agent) == ("pass", None, 1)
    assert attempt(run, "installed", agent)["agent_version"] == VERSIONS[agent]


def test_a_failed_installation_names_its_cause(run):
    assert ending(run, "no such version", "old") == ("error", "setup_failed", 1)
    assert "@google/gemini-cli@0.0.1" in run.attempt("no such version")["reason"]
    assert "the sandbox has no npm" in run.attempt("no npm")["reason"]


def test_the_example_passes_through_the_farms_gateway(pod_farm, tmp_path):
    root = shutil.copytree(REPOSITORY / "examples/with_agents", tmp_path / "example")
    project = Project(root, {"evalfarm.toml": (root / "evalfarm.toml").read_text()}, pod_farm.client_env)
    result = project.run("-k", "Claude Code")
    assert result.code == 0, result.stderr
    assert result.attempt("menu by Claude Code")["scores"] == {"tool calls": 2}
