"""Replays what the real agents printed in `test_programs.py`, which records the fixtures."""

import json
from pathlib import Path

import pytest

from evalfarm import Usage, agents
from evalfarm.core.errors import KeyRejected, ModelFailed, ProviderOverloaded
from evalfarm_worker.turns.refusals import fault_of
from tests.agents.provider import CACHED, INPUT, OUTPUT

AGENTS = {kind.name: kind for kind in (agents.ClaudeCode, agents.Codex, agents.GeminiCli, agents.OpenCode)}

each_agent = pytest.mark.parametrize("name", AGENTS)


def replay(name, scene, edit=lambda line: line):
    """One report per turn."""
    agent, reports = AGENTS[name](), []
    for line in Path(__file__).with_name("fixtures").joinpath(f"{name}.{scene}.txt").read_text().splitlines():
        if line == "> begin":
            reports.append(agents.Report(reports[-1] if reports else None))
            agent.begin(reports[-1])
        elif line.startswith("> exit"):
            agent.end(int(line.split()[-1]), reports[-1])
        else:
            agent.read(edit(line), reports[-1])
    return reports


def tokens(report):
    return sum((charge.usage for charge in report.charges.values()), Usage())


def requests(count):
    return Usage(count * INPUT, count * OUTPUT, count * CACHED)


@each_agent
def test_two_turns_have_one_session_and_each_its_own_tokens(name):
    first, second = replay(name, "work")
    assert first.session == second.session is not None
    assert first.started and second.started
    assert (first.status, first.refusal, second.status) == ("completed", None, "completed")
    assert (tokens(first), tokens(second)) == (requests(5), requests(2))


@each_agent
def test_every_result_belongs_to_a_call_and_the_message_comes_last(name):
    entries = [entry for report in replay(name, "work") for entry, _ in report.take_news().joined_entries()]
    calls = [entry.call_id for entry in entries if entry.kind == "tool_call"]
    assert len(set(calls)) == len(calls) == 5
    assert {entry.call_id for entry in entries if entry.kind == "tool_result"} <= set(calls)
    assert (entries[-1].kind, entries[-1].text) == ("assistant", "I have heard 2 prompts.")


@pytest.mark.parametrize("name", ["claude-code", "codex", "opencode"])
def test_a_command_that_failed_is_marked(name):
    entries = replay(name, "work")[0].take_news().entries
    assert [entry.failed for entry, _ in entries if entry.kind == "tool_result"][:2] == [False, True]


@each_agent
@pytest.mark.parametrize(
    ("scene", "fault"),
    [("rejected", KeyRejected), ("overloaded", ProviderOverloaded), ("no-model", ModelFailed)],
)
def test_a_refusal_is_read_from_the_agents_own_events(name, scene, fault):
    (report,) = replay(name, scene)
    assert type(fault_of(report.refusal, name, has_worked=False)) is fault
    assert report.status != "completed"
    assert report.take_news().entries == []


def test_googles_400_for_a_wrong_key_is_read_as_a_rejection():
    assert replay("gemini-cli", "bad-key")[0].refusal.status == 401


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        (
            {"name": "APIError", "data": {"statusCode": 400, "message": "Your credit balance is too low"}},
            KeyRejected,
        ),
        ({"name": "APIError", "data": {"statusCode": 400, "message": "prompt is too long"}}, type(None)),
        ({"name": "UnknownError", "data": {"message": "Overloaded"}}, ProviderOverloaded),
    ],
)
def test_only_the_agents_own_mistake_in_mid_work_is_left_to_the_checks(error, fault):
    report = replay("opencode", "work")[0]
    agents.OpenCode().read(json.dumps({"type": "error", "error": error}), report)
    assert type(fault_of(report.refusal, "opencode", has_worked=True)) is fault


def test_a_retry_that_worked_leaves_no_refusal():
    (report,) = replay("claude-code", "retried")
    assert (report.status, report.refusal) == ("completed", None)


@pytest.mark.parametrize(
    ("line", "statuses"),
    [
        ("Attempt 2 failed with status 503. Retrying with backoff... ApiError: overloaded", [503]),
        ("Attempt 1 failed. Retrying with backoff... TypeError: fetch failed", [None]),
        ("Attempt 1 failed: You exceeded your current quota, please check your plan.", [429]),
        ("Attempt 1 failed: expected 2 rows", []),
    ],
)
def test_gemini_clis_retries_are_read_from_standard_error_unless_they_are_a_tools(line, statuses):
    agent, report = agents.GeminiCli(), agents.Report()
    agent.begin(report)
    agent.read('{"type": "tool_use", "tool_name": "web_fetch", "tool_id": "1"}', report)
    agent.read_stderr(line, report)
    assert report.refusal is None
    agent.read('{"type": "tool_result", "status": "success", "tool_id": "1"}', report)
    agent.read_stderr(line, report)
    assert ([report.refusal.status] if report.refusal else []) == statuses


def test_opencodes_log_tells_of_its_own_retries_until_an_answer_begins():
    agent, report = agents.OpenCode(), agents.Report()
    report.session = "ses_main"
    logged = (
        'timestamp=2027-01-01T00:00:00.000Z level=ERROR run=1 message="stream error" providerID=anthropic '
        'modelID=m session.id={} small={} agent=build mode=primary error.error="Overloaded"'
    )
    agent.read_stderr(logged.format("ses_subagent", "false"), report)
    agent.read_stderr(logged.format("ses_main", "true"), report)
    assert report.refusal is None
    agent.read_stderr(logged.format("ses_main", "false"), report)
    assert type(fault_of(report.refusal, "opencode", has_worked=True)) is ProviderOverloaded
    agent.read('{"type": "step_start"}', report)
    assert report.refusal is None

    (rejected,) = replay("opencode", "rejected")
    agent.read_stderr(logged.format(rejected.session, "false"), rejected)  # the two streams can cross
    assert rejected.refusal.status == 401


def test_a_turn_limit_is_told_from_a_failure():
    assert replay("claude-code", "turn-limit")[0].status == "turn_limit"


@each_agent
@pytest.mark.parametrize("line", ["", "Update available!", "429", '{"type": "unheard of"}', '{"type": "res'])
def test_a_line_that_is_no_known_event_changes_nothing(name, line):
    report = agents.Report()
    AGENTS[name]().read(line, report)
    assert (report.status, report.refusal, report.charges, report.take_news().entries) == (None, None, {}, [])


@pytest.mark.parametrize("counts_on", [True, False])
def test_claude_codes_cost_is_per_turn_whether_or_not_its_version_counts_on(counts_on):
    def as_older_version(line):
        event = json.loads(line)
        own = event.pop("model_usage_since_last_result", None)
        return json.dumps(event if counts_on or not own else {**event, "modelUsage": own})

    first, second = replay("claude-code", "work", as_older_version)
    assert (tokens(first), tokens(second)) == (requests(5), requests(2))
    (one,), (two,) = first.charges.values(), second.charges.values()
    assert two.cost == pytest.approx(one.cost * 2 / 5)


@pytest.mark.parametrize(("name", "mark"), [("codex", "token_usage_record"), ("gemini-cli", '"tokens":')])
def test_the_totals_count_where_the_session_files_have_no_usage(name, mark):
    first, second = replay(name, "work", lambda line: "" if mark in line else line)
    assert (tokens(first), tokens(second)) == (requests(5), requests(2))
    assert all(charge.summed for charge in first.charges.values())
