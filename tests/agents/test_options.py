import pytest

from evalfarm import UsageError, agents


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: agents.ClaudeCode(args="--max-turns 3"), "args must be a list"),
        (lambda: agents.ClaudeCode(args=["--max-turns", 3]), "args must be a list"),
        (lambda: agents.Codex(version=1.2), "version must be one line of text"),
        (lambda: agents.Codex(base_url="gateway:4000"), "must start with http"),
        (lambda: agents.Codex(env={"OPENAI_API_KEY": "x"}), "the farm supplies it"),
        (lambda: agents.GeminiCli(env={"DEBUG": 1}), "maps the names of variables to text"),
        (lambda: agents.GeminiCli(price=3), "agents.Price"),
        (lambda: agents.OpenCode("gpt-5"), "provider/name"),
        (lambda: agents.Price(input=-1, output=2), "input must be a number of dollars"),
        (lambda: agents.Command(["python3", "agent.py"]), "takes a shell command"),
        (lambda: agents.Command("true", secrets="TOKEN"), "secrets must be a list"),
        (lambda: agents.Command("true", cost=float("nan")), "cost must be a number"),
    ],
)
def test_a_wrong_option_names_its_remedy(make, message):
    with pytest.raises(UsageError, match=message):
        make()


def test_a_key_given_in_place_of_its_name_is_refused_and_not_repeated():
    with pytest.raises(UsageError, match="never their values") as raised:
        agents.ClaudeCode(key="sk-ant-made-up")
    assert "made-up" not in str(raised.value)


@pytest.mark.parametrize(
    ("agent", "secrets"),
    [
        (agents.ClaudeCode(), ("ANTHROPIC_API_KEY",)),
        (agents.ClaudeCode(key="CLAUDE_CODE_OAUTH_TOKEN"), ("CLAUDE_CODE_OAUTH_TOKEN",)),
        (agents.ClaudeCode(key=False, secrets=["AWS_SECRET_ACCESS_KEY"]), ("AWS_SECRET_ACCESS_KEY",)),
        (agents.Codex(secrets=["NPM_TOKEN"]), ("OPENAI_API_KEY", "NPM_TOKEN")),
        (agents.OpenCode("google/gemini-2.5-pro"), ("GEMINI_API_KEY",)),
        (agents.OpenCode("openrouter/openai/gpt-5"), ("OPENROUTER_API_KEY",)),
        (agents.Command("true"), ()),
    ],
)
def test_an_agent_names_only_the_secrets_that_it_needs(agent, secrets):
    assert agent.spec().secrets == secrets
