"""Missing secrets and budgets, from the command line."""

import os

import pytest

from tests.farm import Project
from tests.models.protocols import INPUT_TOKENS, OUTPUT_TOKENS
from tests.models.stand_in import LANGUAGE_MODELS, StandIn

EVALS = f"""
from evalfarm import Compare, Environment, Question, Usage, agents, evaluate

class Counted(agents.Command):
    def read(self, line, report):
        report.charge("all", agents.Charge(Usage(input_tokens=100), cost=0.25))
        if line == "overloaded":
            report.refuse(529, line)

@evaluate("paid", agent=agents.Command("true", cost=1), runs=4)
@evaluate("unpriced", agent=agents.Command("true"))
@evaluate("keyless", agent=agents.ClaudeCode(), environment=Environment("e", secrets=["UNLISTED"]))
@evaluate("retried", agent=Counted("echo overloaded", cost=0), runs=2)
async def send(c):
    c.log("an attempt started")
    await c.send("")

@evaluate("judged", agent=Counted("echo done", cost=0), runs=2, judge=dict(model="{LANGUAGE_MODELS[0]}"),
    compare=Compare(Environment("one"), Environment("two")), questions=[Question("Which is better?")])
async def judged(c):
    await c.send("")
    assert await c.judge("Is it done?")
"""


@pytest.fixture
def evals(tmp_path, keyed_farm):
    return Project(tmp_path / os.urandom(4).hex(), {"evals/a_eval.py": EVALS}, keyed_farm.client_env)


def outcomes(result):
    return [attempt["outcome"] for attempt in result.record["attempts"]]


def test_missing_secrets_and_prices_stop_the_run_before_any_attempt(evals):
    result = evals.command("run", "-k", "keyless", "-k", "unpriced", "-k", "paid", "--max-cost", 9)
    assert result.code == 2, result.output
    for problem in ("no secret ANTHROPIC_API_KEY", "no secret UNLISTED", "max_cost cannot be kept"):
        assert problem in result.output
    assert "an attempt started" not in result.output


def test_a_spent_budget_starts_no_attempt_and_the_run_can_be_resumed(evals):
    first = evals.run("-k", "paid", "--concurrency", 1, "--max-cost", 1.5)
    assert (first.code, first.record["status"], first.record["usage"]["cost"]) == (3, "budget", 2)
    assert outcomes(first) == ["pass", "pass", "cancelled", "cancelled"]

    second = evals.run("--resume", first.record["id"], "--max-cost", 10)
    assert (second.code, second.record["status"], second.record["usage"]["cost"]) == (0, "complete", 4)
    assert outcomes(second) == ["pass"] * 4
    assert second.stderr.count("an attempt started") == 2


def test_tries_that_did_not_count_are_still_paid_for(evals):
    result = evals.run("-k", "retried", "--concurrency", 1, "--max-tokens", 150)
    usage = result.record["usage"]
    assert (result.record["status"], usage["input_tokens"], usage["cost"]) == ("budget", 200, 0.5)


def test_judges_and_questions_count_towards_the_budget(tmp_path):
    def mind(request):
        return {
            "explanation": "So it is.",
            **({"winner": "A"} if "winner" in request.fields else {"score": 1}),
        }

    each_attempt = 100 + INPUT_TOKENS + OUTPUT_TOKENS
    with StandIn(mind) as server:
        project = Project(tmp_path / "project", {"evals/a_eval.py": EVALS}, server.environ)
        first = project.run("-k", "judged", "--concurrency", 1, "--max-tokens", 4 * each_attempt)
        assert (first.record["status"], outcomes(first), len(server.requests)) == ("budget", ["pass"] * 4, 4)

        second = project.run("--resume", first.record["id"], "--max-tokens", 1_000_000)
    usage = second.record["usage"]
    assert second.record["status"] == "complete"
    assert len(server.requests) > 4
    assert usage["input_tokens"] == 4 * 100 + len(server.requests) * INPUT_TOKENS


def test_a_run_says_what_its_max_cost_does_not_count_even_if_a_resume_adds_it(tmp_path):
    source = """
        from evalfarm import agents, evaluate

        @evaluate("e", agent=agents.Command("true"), judge=dict(model="openai-chat:home-made"), runs=2)
        async def e(c):
            if c.attempt.number == 2:
                await c.judge("Is it done?")
            raise ValueError
    """
    with StandIn(lambda request: {"explanation": "So it is.", "score": 1}) as server:
        project = Project(tmp_path / "project", {"evals/a_eval.py": source}, server.environ)
        assert "max_cost" not in project.command("run").output
        resumed = project.command("run", "--resume", "latest", "--max-cost", 5).output
    assert 'max_cost does not count model "openai-chat:home-made"' in resumed
    assert 'max_cost does not count agent "command"' in resumed


def test_a_run_says_when_a_model_that_only_a_call_names_has_no_price(tmp_path):
    source = """
        from evalfarm import evaluate

        @evaluate("e", runs=2)
        async def e(c):
            await c.judge("Is it done?", model="openai-chat:home-made")
    """
    with StandIn(lambda request: {"explanation": "So it is.", "score": 1}) as server:
        project = Project(tmp_path / "project", {"evals/a_eval.py": source}, server.environ)
        result = project.command("run", "--max-cost", 5)
    assert (result.code, result.output.count("max_cost does not count it")) == (0, 1), result.output
