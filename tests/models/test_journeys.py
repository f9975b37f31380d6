import json
import shutil
import time
from pathlib import Path

import pytest
from PIL import Image

from evalfarm.core.models.providers import PROVIDERS
from evalfarm_capture.controls import Region
from evalfarm_capture.journeys.keys import chord
from evalfarm_capture.journeys.moves import move_within
from evalfarm_capture.journeys.view import Layout, View
from tests.farm import Project, needs
from tests.models.pilot import goal_of, pilot
from tests.models.pngs import RED, find
from tests.models.protocols import INPUT_TOKENS
from tests.models.stand_in import StandIn

#: Two answers take longer than the attempt's timeout, and than the capture's.
SLOW_SECONDS = 11


def mind(request):
    if request.model == "slow":
        time.sleep(SLOW_SECONDS)
    if request.model == "wild":
        return {"explanation": "Over there.", "action": "click", "x": 5000, "y": 10}
    return pilot(request)


@pytest.fixture(scope="module")
def server():
    with StandIn(mind) as server:
        yield server


@pytest.fixture(scope="module")
def run(tmp_path_factory, server):
    needs("chromium")
    root = shutil.copytree(
        Path(__file__).with_name("journeys"), tmp_path_factory.mktemp("journeys") / "project"
    )
    return Project(root, env=server.environ).run()


def attempt(run, name):
    return run.attempt(f"journeys / {name}")


def logged(run, name, capture):
    record = attempt(run, name)
    assert record["outcome"] == "pass", record["reason"]
    text = json.loads(run.file(record, "pages.json").read_text())[capture]["text"]
    return [line for line in text.splitlines() if line not in ("", "Austria", "Norway", "New Zealand")]


def captured(run, name, capture="page"):
    return next(each for each in attempt(run, name)["captures"] if each["name"] == capture)


@pytest.mark.parametrize("provider", ["anthropic", "google", "openai", "compatible"])
def test_each_provider_hits_small_targets_below_the_fold_and_back_in_a_scaled_picture(run, provider):
    assert logged(run, "providers", provider) == ["red mouse", "blue mouse"]


def test_the_model_sees_the_full_page_scaled_down_and_is_told_its_units(run, server):
    asked = {
        r.protocol: r for r in server.requests if r.pictures[0].width > 1100 and "click blue" in goal_of(r)
    }

    assert {protocol: asked[protocol].pictures[0].size for protocol in ("gemini", "responses")} == {
        "gemini": (1303, 882),
        "responses": (1134, 768),
    }
    assert "scale of 0 to 1000" in asked["gemini"].text
    assert "pixels: x from 0 at the left to 1134" in asked["responses"].text


def test_a_very_tall_page_is_seen_a_window_at_a_time(run):
    assert logged(run, "moves", "tall") == ["red mouse"]
    actions = [step["action"] for step in captured(run, "moves", "tall")["steps"]]
    assert actions == ["scroll", "scroll", "click", "done"]


def test_a_page_that_is_sized_by_its_window_stays_scrolled_and_notices_no_picture(run):
    assert logged(run, "moves", "sections") == ["red", "blue"]
    actions = [step["action"] for step in captured(run, "moves", "sections")["steps"]]
    assert actions == ["scroll", "scroll", "click", "click", "done"]


@pytest.mark.parametrize("capture", ["phone", "shrunk"])
def test_a_phone_is_tapped_whether_or_not_the_page_was_made_for_it(run, capture):
    assert logged(run, "moves", capture) == ["red touch", "blue touch"]


def test_typing_and_keys_are_real_key_events(run):
    assert logged(run, "moves", "typing") == [
        "sent Zoë 😀 日本!",
        "A KeyA 65 shift=true",
        "Shift ShiftLeft 16 shift=true",
        "Tab Tab 9 shift=true",
        "chose New Zealand",
    ]


def test_menus_stay_open_between_moves_and_panels_scroll_and_things_are_dragged(run):
    assert logged(run, "moves", "gestures") == [
        "picked from the menu",
        "picked from the popover",
        "panel at 200, page at 0",
        "slid 500",
        "dropped card",
    ]


def test_a_phone_drags_with_a_finger(run):
    assert logged(run, "moves", "swipe") == ["slid 500"]


def test_an_idle_wait_covers_a_click_that_only_fetches_and_a_link_is_followed(run):
    capture = captured(run, "moves", "fetching")

    assert [step["action"] for step in capture["steps"]] == ["click", "done", "click", "done"]
    assert logged(run, "moves", "fetching") == ["arrived"]


def test_a_page_that_asks_before_it_is_left_is_answered(run):
    pages = json.loads(run.file(attempt(run, "moves"), "pages.json").read_text())

    assert "beforeunload: " in pages["fetching"]["console"]


def test_each_step_keeps_its_masked_picture_and_the_point_in_it(run):
    record, step = attempt(run, "moves"), captured(run, "moves", "fetching")["steps"][0]
    picture = Image.open(run.file(record, step["picture_path"])).convert("RGB")
    x, y = step["point"]

    assert (step["goal"], step["reasoning"]) == ("click red", "Move 1.")
    assert step["picture_path"] in [file["path"] for file in record["files"]]
    assert picture.getpixel((int(x * picture.width), int(y * picture.height))) == RED
    assert find(picture, (255, 165, 0)) is None


def test_five_moves_without_effect_fail_the_attempt_and_name_the_goal(run):
    record = attempt(run, "no effect")

    assert (record["outcome"], record["cause"], record["artifacts"]) == ("fail", "capture_failed", [])
    assert 'the goal "click yellow; click yellow' in record["reason"]
    assert "5 moves in a row had no effect" in record["reason"]
    assert len(captured(run, "no effect")["steps"]) == 2 + 5
    assert record["usage"]["input_tokens"] == 7 * INPUT_TOKENS


def test_a_goal_stops_at_32_steps_and_the_eval_can_catch_that(run):
    capture = captured(run, "endless")

    assert attempt(run, "endless")["outcome"] == "pass"
    assert "not reached in 32 steps" in capture["failure"]
    assert len(capture["steps"]) == 32


def test_a_model_that_keeps_pointing_outside_the_picture_is_an_error_and_is_paid_for(run):
    record = attempt(run, "broken model")

    assert (record["outcome"], record["cause"], record["tries"]) == ("error", "model_failed", 1)
    assert "x must be from 0 to 1280" in record["reason"]
    assert record["usage"]["input_tokens"] == 3 * INPUT_TOKENS


def test_a_journey_with_no_language_model_is_a_clear_error(run):
    record = attempt(run, "no language model")

    assert record["outcome"] == "error"
    assert "set capture.model" in record["reason"]


def test_time_spent_waiting_for_the_model_counts_against_no_timeout(run):
    record = attempt(run, "slow model")

    assert record["outcome"] == "pass", record["reason"]
    assert record["phases"]["capture"] > 2 * SLOW_SECONDS


@pytest.mark.parametrize(
    ("page_height", "move", "pixels"),
    [
        (2000, {"direction": "down"}, (0, 680)),
        (9000, {"direction": "up"}, (0, -0.85 * 3136)),
        (2000, {"direction": "down", "distance": 100}, (0, 200)),
        (2000, {"direction": "left", "distance": 500}, (-640, 0)),
    ],
)
def test_a_scroll_is_converted_from_the_models_units_to_css_pixels(page_height, move, pixels):
    view = View.of(Layout(Region(0, 0, 1280, 800), page_height), PROVIDERS["google"])

    assert view.scroll(move_within(1000, 1000)(explanation="", action="scroll", **move)) == pytest.approx(
        pixels
    )


@pytest.mark.parametrize(
    ("move", "says"),
    [
        ({"action": "click", "x": 5}, "click needs y"),
        ({"action": "drag", "x": 5, "y": 5, "end_x": 5, "end_y": -1}, "y from 0 to 50"),
        ({"action": "type", "text": ""}, "type needs text"),
        ({"action": "type", "text": "x" * 2001}, "2000 characters"),
        ({"action": "key", "text": "Hyper"}, "no key 'Hyper'"),
    ],
)
def test_a_move_that_cannot_be_made_is_refused_with_a_reason_for_the_model(move, says):
    with pytest.raises(ValueError, match=says):
        move_within(100, 50)(explanation="", **move)


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        ("enter", ["Enter"]),
        ("Page_Down", ["PageDown"]),
        ("+", ["+"]),
        ("Ctrl++", ["Control", "+"]),
        ("cmd + shift + z", ["Meta", "Shift", "Z"]),
        ("Space", [" "]),
    ],
)
def test_keys_are_read_as_models_write_them(names, keys):
    assert [key.key for key in chord(names)] == keys


@pytest.mark.parametrize("names", ["Hyper", "a+b", "Enter Enter", "Control+"])
def test_what_is_not_one_key_or_chord_is_refused(names):
    with pytest.raises(ValueError, match="key"):
        chord(names)
