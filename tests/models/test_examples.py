import shutil

import pytest

from tests.farm import REPOSITORY, Project, needs
from tests.models.pilot import goal_of, locate
from tests.models.pngs import find
from tests.models.stand_in import StandIn

pytestmark = pytest.mark.slow

BUTTONS = {"Add one blue mug to the cart": (0x1D, 0x4E, 0xD8), "Open the cart": (0x1B, 0x7F, 0x3B)}


def mind(request):
    if "action" in request.fields:
        if '"click"' in request.text:
            return {"explanation": "I have clicked.", "action": "done"}
        x, y = locate(request, BUTTONS[goal_of(request)])
        return {"explanation": "There it is.", "action": "click", "x": x, "y": y}
    if "winner" in request.fields:
        side_a = request.text.partition("Attempt B")[0]
        return {"explanation": "One has labels.", "winner": "A" if "<label>" in side_a else "B"}
    seen = find(request.pictures[0], (0, 0, 0)) if request.pictures else 'type="password"' in request.parts[0]
    return {"explanation": "I looked.", "score": float(bool(seen))}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    needs("chromium")
    root = tmp_path_factory.mktemp("examples") / "with_models"
    shutil.copytree(REPOSITORY / "examples/with_models", root, ignore=shutil.ignore_patterns(".evalfarm"))
    with StandIn(mind) as server:
        return Project(root, {"evalfarm.toml": (root / "evalfarm.toml").read_text()}, server.environ).run()


def test_the_examples_pass(run):
    assert (run.code, run.record["counts"]["pass"]) == (0, 6), run.stderr


def test_the_judged_page_has_two_verdicts(run):
    assert [verdict["score"] for verdict in run.attempt("judged page")["verdicts"]] == [1, 1]


def test_the_journey_reaches_the_cart(run):
    [capture] = run.attempt("journey to the cart")["captures"]

    assert [step["action"] for step in capture["steps"]] == ["click", "done", "click", "done"]


def test_the_comparisons_question_is_won_by_the_guided_arm_and_counts_in_the_runs_usage(run):
    [question] = run.record["questions"]
    attempts = sum(attempt["usage"]["cost"] for attempt in run.record["attempts"])
    answers = sum(answer["usage"]["cost"] for answer in question["answers"])

    assert (question["second"], question["second_wins"], question["first_wins"]) == ("guided", 2, 0)
    assert answers > 0
    assert run.record["usage"]["cost"] == pytest.approx(attempts + answers)
