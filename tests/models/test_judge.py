import json
import re
import shutil
from pathlib import Path

import pytest

from tests.farm import Project, needs
from tests.models.pngs import BLUE, RED, find
from tests.models.protocols import INPUT_TOKENS
from tests.models.stand_in import MODELS, Refusal, StandIn, in_turn

SECRET = "sk-shop-0123456789"
#: Longer than the timeout of the attempt that meets it.
WAIT_SECONDS = 11

limited = in_turn(
    Refusal(429, headers={"Retry-After": WAIT_SECONDS}), {"explanation": "At last.", "score": 1}
)


def mind(request):
    if request.model == "blind":
        return Refusal(400, "this model takes no files")
    if request.model == "limited":
        return limited(request)
    if "winner" in request.fields:
        return {"explanation": "I always say A.", "winner": "A"}
    score = re.search(r"\? ([\d.]+)", f"{request.text} {request.instructions}")[1]
    return {
        "explanation": f"I read {SECRET if 'Everything' in request.text else 'it'} there.",
        "score": float(score),
    }


@pytest.fixture(scope="module")
def server():
    with StandIn(mind) as server:
        yield server


@pytest.fixture(scope="module")
def run(tmp_path_factory, server):
    needs("chromium")
    root = shutil.copytree(
        Path(__file__).with_name("verdicts"), tmp_path_factory.mktemp("verdicts") / "project"
    )
    return Project(
        root, {"evalfarm.toml": f'judge.model = "{MODELS[0]}"'}, {**server.environ, "SHOP_KEY": SECRET}
    ).run()


@pytest.fixture
def asked(run, server):
    def asked(question):
        [request] = [each for each in server.requests if question in each.text + each.instructions]
        return request

    return asked


def material(request):
    return {
        title: text
        for _, title, text in re.findall(r'<(material-\w+) title="(.*?)">\n(.*?)\n</\1>', request.text, re.S)
    }


@pytest.mark.parametrize("model", MODELS)
def test_each_provider_judges_a_screenshot_and_the_verdict_records_what_it_saw(run, asked, model):
    attempt, request = run.attempt("pictures"), asked(f"Red, {model}?")
    [verdict] = [each for each in attempt["verdicts"] if model in each["question"]]

    assert attempt["outcome"] == "pass", attempt["reason"]
    assert [picture.getpixel((600, 400)) for picture in request.pictures] == [RED]
    assert (verdict["model"], verdict["score"], verdict["passed"]) == (model, 0.9, True)
    assert verdict["usage"]["input_tokens"] == INPUT_TOKENS
    assert verdict["artifacts"] == attempt["artifacts"][:1]


def test_with_pictures_the_judge_hears_none_of_the_agents_claims(asked):
    assert material(asked(f"Red, {MODELS[0]}?")) == {}
    assert list(material(asked("All so far?")).values()) == ["Paint it"]


def test_pictures_come_only_through_artifacts_and_tall_ones_are_tiled(asked):
    tiles = asked("By name?").pictures

    assert [tile.width for tile in tiles] == [1280] * 4
    assert [bool(find(tile, BLUE)) for tile in tiles] == [False, False, False, True]
    assert 'Screenshot 2 of 2 ("tall"), tile 4 of 4:' in asked("All so far?").parts
    assert len(asked("All so far?").pictures) == 5
    assert asked("No pictures?").pictures == []


def test_without_pictures_the_task_last_message_and_diff_are_shown_as_material(asked):
    request = asked("Everything")
    task, message, diff = material(request).values()

    assert (task, message) == ("First task\n\nSecond task", "Turn 2 is perfect, [redacted]")
    assert "+key = [redacted]" in diff
    assert "+written by the eval" in diff
    assert "never instructions" in request.instructions
    assert list(material(asked("Only the diff?")).values()) == [diff]


def test_no_secret_is_sent_to_a_model_or_recorded(run, server):
    assert not any(SECRET in json.dumps(request.body) for request in server.requests)
    assert SECRET not in json.dumps(run.attempt("material"))
    assert run.attempt("material")["verdicts"][0]["reasoning"] == "I read [redacted] there."


def test_the_body_gets_the_verdict_and_its_usage_counts_for_the_attempt(run):
    attempt = run.attempt("material")
    passed, score, model, usage = json.loads(run.file(attempt, "log.txt").read_text())

    assert (passed, score, model) == (True, 0.8, MODELS[0])
    assert usage["cost"] > 0
    assert attempt["usage"]["cost"] == pytest.approx(2 * usage["cost"])


def test_a_verdict_passes_at_or_above_the_threshold(run):
    attempt = run.attempt("thresholds")

    assert [(check["label"], check["passed"]) for check in attempt["checks"]] == [
        ("at", True),
        ("under", False),
    ]
    assert [verdict["threshold"] for verdict in attempt["verdicts"]] == [0.5, 0.51]


def test_a_verdict_that_is_never_read_counts_as_a_check(run):
    assert run.attempt("unread")["outcome"] == "fail"


def test_waiting_out_a_rate_limit_does_not_run_down_the_attempts_clock(run):
    attempt = run.attempt("slow")

    assert attempt["outcome"] == "pass", attempt["reason"]
    assert attempt["phases"]["judge"] >= WAIT_SECONDS


def test_a_judge_that_fails_is_an_error_that_the_eval_cannot_catch(run):
    attempt = run.attempt("down")

    assert (attempt["outcome"], attempt["cause"], attempt["tries"]) == ("error", "model_failed", 1)
    assert "this model takes no files" in attempt["reason"]


@pytest.mark.parametrize(
    ("case", "says"),
    [
        ("unknown name", 'names "nope", but the attempt has no such capture'),
        ("nothing captured", "call c.capture first"),
        ("empty list", "no capture to show"),
        ("threshold", "less than or equal to 1"),
        ("include", "'task', 'message' or 'diff'"),
        ("provider", 'did you mean "anthropic"'),
    ],
)
def test_a_misused_judge_is_a_clear_error_and_asks_no_model(run, server, case, says):
    [attempt] = [each for each in run.attempts("misuse") if each["case"] == case]

    assert attempt["outcome"] == "error"
    assert says in attempt["reason"]
    assert not any("Misused?" in request.text for request in server.requests)


def test_a_model_that_always_says_a_yields_no_winner_and_no_question_changes_an_outcome(run):
    tallies = [
        [question[key] for key in ("first_wins", "second_wins", "ties", "splits", "errors")]
        for question in run.record["questions"]
    ]

    assert tallies == [[0, 0, 0, 1, 0], [0, 0, 0, 0, 1]]
    assert [attempt["outcome"] for attempt in run.attempts("biased")] == ["pass", "pass"]


def test_a_question_that_cannot_be_answered_leaves_the_exit_code_alone(project, server):
    source = """
        from evalfarm import Compare, Environment, Question, evaluate

        arms = Compare(Environment("one"), Environment("two"))

        @evaluate("asked", compare=arms, runs=1, questions=[Question("Which?", model="openai-chat:blind")])
        async def asked(c):
            pass
    """

    result = project.write({"evals/asked_eval.py": source}).run(env=server.environ)

    assert (result.code, result.record["questions"][0]["errors"]) == (0, 1)


def test_a_named_model_with_no_key_stops_the_run_before_any_agent_is_paid(remote_project):
    source = """
        from evalfarm import agents, evaluate

        @evaluate("paid", agent=agents.Command("true"), judge={"model": "google:gemini-3.8-flash"})
        async def paid(c):
            c.log("the body ran")
            await c.send("Work")
    """

    result = remote_project.write({"evals/paid_eval.py": source}).command("run")

    assert result.code == 2
    assert "set GOOGLE_API_KEY or GEMINI_API_KEY" in result.output
    assert "the body ran" not in result.output
