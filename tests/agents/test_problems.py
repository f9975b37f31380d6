import runpy

import pytest

from evalfarm import agents
from evalfarm.core.plan import Plan
from evalfarm.core.settings import Settings
from evalfarm_worker.turns import agent_problems
from tests.farm import REPOSITORY

KEYS = dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"], "made-up")


def problems(*chosen, environ=KEYS, **options):
    evals = [
        {"name": str(number), "file": "a_eval.py", "environments": [{"name": "e"}], "agents": [agent.spec()]}
        for number, agent in enumerate(chosen)
    ]
    plan = Plan(project="p", bundle="0" * 64, options=options, evals=evals)
    sent = Plan.model_validate_json(plan.model_dump_json())
    return agent_problems(sent.evals[0].agents[0], sent, Settings.read(environ, private=True))


def test_a_missing_key_is_named():
    assert problems(agents.Codex(), environ={}) == [
        'agent "codex": the secret OPENAI_API_KEY is not set; set that variable before the run'
    ]


@pytest.mark.parametrize(
    "agent",
    [
        agents.ClaudeCode(),
        agents.Codex("gpt-5.5"),
        agents.Codex("made-up", price=agents.Price(1, 2)),
        agents.GeminiCli("gemini-2.5-pro"),
        agents.OpenCode(),
        agents.Command("true", cost=0),
    ],
)
def test_an_agent_with_a_price_can_have_a_max_cost(agent):
    assert problems(agent, max_cost=1) == []


@pytest.mark.parametrize(
    ("agent", "remedy"),
    [(agents.Codex(), "model="), (agents.GeminiCli("made-up"), "price="), (agents.Command("true"), "cost=")],
)
def test_an_agent_with_no_price_cannot_and_is_told_the_remedy(agent, remedy):
    (problem,) = problems(agent, max_cost=1)
    assert remedy in problem
    assert problems(agent, max_tokens=1000) == []


def test_one_name_cannot_stand_for_two_versions():
    (problem,) = problems(agents.Codex(version="1.0"), agents.Codex(version="2.0"))
    assert "1.0 and 2.0" in problem
    assert problems(agents.Codex(version="1.0"), agents.Codex(version="2.0", name="new")) == []


def test_every_agent_of_the_example_has_a_price():
    example = runpy.run_path(str(REPOSITORY / "examples/with_agents/evals/menu_eval.py"))
    assert [problems(agent, max_cost=5) for agent in example["four"]] == [[]] * 4
