import pytest

from evalfarm.core.models import journey_model, judge_model, missing_key, price, question_model
from evalfarm.core.models.providers import grid_of
from evalfarm.core.models.retries import Retries
from evalfarm.core.options import Options
from evalfarm.errors import UsageError
from evalfarm.usage import Usage

JEV = "typesafe:jev-1.14.0"


def options(**models):
    return Options.model_validate({table: {"model": model} for table, model in models.items()})


@pytest.mark.parametrize(
    ("model", "environ", "says"),
    [
        ("anthropic:x", {}, "set ANTHROPIC_API_KEY"),
        ("anthropic:x", {"ANTHROPIC_API_KEY": " "}, "set ANTHROPIC_API_KEY"),
        ("anthropic:x", {"ANTHROPIC_API_KEY": "one\ntwo"}, "one line of ASCII"),
        ("google:x", {"OPENAI_API_KEY": "k"}, "set GOOGLE_API_KEY or GEMINI_API_KEY"),
        ("openai-chat:x", {}, "set OPENAI_API_KEY"),
        ("openai:x", {"OPENAI_BASE_URL": "https://api.openai.com/v1/"}, "set OPENAI_API_KEY"),
        ("openai-chat:x", {"OPENAI_BASE_URL": "localhost:8000"}, "OPENAI_BASE_URL must start with http"),
        (JEV, {}, "set TYPESAFE_API_KEY"),
        ("gpt-5", {}, "write provider:model"),
        ("openai:", {}, "write provider:model"),
        ("antropic:x", {}, 'did you mean "anthropic"'),
        ("ollama:llava", {}, '"openai-chat:NAME" and set OPENAI_BASE_URL'),
    ],
)
def test_a_model_that_cannot_be_asked_gets_a_sentence_with_the_remedy(model, environ, says):
    assert says in missing_key(model, environ)


@pytest.mark.parametrize(
    ("model", "environ"),
    [
        ("anthropic:x", {"ANTHROPIC_API_KEY": "k\n"}),
        ("google:x", {"GEMINI_API_KEY": "k"}),
        ("openai-chat:x", {"OPENAI_BASE_URL": "http://localhost:8000/v1"}),
    ],
)
def test_a_key_or_a_server_of_ones_own_is_enough(model, environ):
    assert missing_key(model, environ) is None


def test_a_journey_takes_the_first_language_model_that_is_named():
    everything = options(capture="google:c", analysis="openai:a", judge="anthropic:j")

    assert journey_model(everything, "openai:call") == "openai:call"
    assert journey_model(everything) == "google:c"
    assert journey_model(options(capture=JEV, analysis="openai:a", judge="anthropic:j")) == "openai:a"
    assert journey_model(options(analysis=JEV, judge="anthropic:j")) == "anthropic:j"


def test_a_question_falls_back_to_the_analysis_model_and_then_the_judges():
    assert question_model(options(question="openai:q"), JEV) == JEV
    assert question_model(options(question="openai:q", analysis="openai:a")) == "openai:q"
    assert question_model(options(analysis="openai:a", judge=JEV)) == "openai:a"
    assert question_model(options(judge=JEV)) == JEV


@pytest.mark.parametrize(
    ("choose", "named", "says"),
    [
        (journey_model, {}, "set capture.model"),
        (journey_model, {"judge": JEV}, "only makes decisions; set capture.model"),
        (judge_model, {"capture": "google:c"}, "set judge.model"),
        (question_model, {}, "set question.model"),
    ],
)
def test_having_no_model_for_a_job_is_a_clear_error(choose, named, says):
    with pytest.raises(UsageError, match=says):
        choose(options(**named))


def test_gemini_and_qwen_keep_their_scale_behind_a_compatible_gateway():
    names = ["google:gemma-3", "openai-chat:google/gemini-3.8-flash", "openai-chat:llava", "anthropic:x"]

    assert [grid_of(name) for name in names] == [1000, 1000, None, None]
    assert [grid_of(f"openai-chat:Qwen/Qwen{version}-VL") for version in ("2.5", "3")] == [None, 1000]
    assert [grid_of(f"openai-chat:{name}") for name in ("Qwen-7B", "qwen-72b", "qwen-3-8b")] == [
        None,
        None,
        1000,
    ]


@pytest.mark.parametrize(
    "model", ["anthropic:claude-sonnet-4-5", "anthropic/claude-sonnet-4-5", "claude-sonnet-4-5"]
)
def test_cached_tokens_are_priced_at_their_own_rates(model):
    usage = Usage(input_tokens=1000, output_tokens=100, cache_read_tokens=200, cache_write_tokens=100)

    assert price(model, usage).cost == pytest.approx((700 * 3 + 200 * 0.3 + 100 * 3.75 + 100 * 15) / 1e6)


@pytest.mark.parametrize("model", ["openai-chat:my-own", "nobody/nothing", ""])
def test_the_tokens_of_an_unknown_model_are_unpriced_and_not_free(model):
    assert price(model, Usage(10, 5)) == Usage(10, 5, unpriced_tokens=15)


@pytest.mark.parametrize(
    ("name", "url", "is_priced"),
    [
        ("deepseek-r1:8b", "http://localhost:11434/v1", False),
        ("openai/gpt-oss-20b", "http://localhost:8000/v1", False),
        ("deepseek-chat", "https://api.deepseek.com/v1", True),
        ("anthropic/claude-sonnet-4-5", "http://gateway:4000/v1", True),
    ],
)
def test_a_model_that_anyone_can_host_is_priced_only_at_a_known_sellers_address(name, url, is_priced):
    priced = price(f"openai-chat:{name}", Usage(10, 5), url)
    assert (priced.cost > 0, priced.unpriced_tokens) == ((True, 0) if is_priced else (False, 15))


def test_pauses_double_up_to_a_limit_and_outlast_a_minute_of_rate_limiting():
    retries = Retries()
    pauses = [retries.pause(failures, None, 0) for failures in range(1, retries.rate_limited_tries)]

    assert pauses == [0.5, 1, 2, 4, 8, 16, 30, 30]
    assert (retries.pause(1, 20, 0), retries.pause(1, 20, 1)) == (20, 20.25)
