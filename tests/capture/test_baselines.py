"""Comparing shots with approved ones."""

import io
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw

from evalfarm.core.capture_options import Tolerances
from evalfarm.core.errors import CaptureVoid
from evalfarm_capture.baselines import compare
from tests.capture.shots import Shot, site_project
from tests.farm import needs

RED = (255, 0, 0)

EVALS = """
    import asyncio

    from evalfarm import Environment, evaluate, group

    async def shoot(c, name, path):
        await c.capture(await c.serve("python3 server.py"), name=name, path=path, baseline=True)

    with group("baselines", environment=Environment("site", workspace="site")):

        @evaluate("edited")
        async def edited(c):
            await shoot(c, "card", "/card.html")

        @evaluate("tolerant", capture={"pixel_tolerance": 700})
        async def tolerant(c):
            await shoot(c, "card", "/card.html")

        @evaluate("unchanged", runs=RUNS)
        async def unchanged(c):
            app = await c.serve("python3 server.py")
            shots = (c.capture(app, name=f"drawn {n}", path="/drawn.html", baseline=True) for n in range(5))
            await asyncio.gather(*shots)
"""


def card(*boxes):
    style = "position: absolute; background: #000; left: {}px; top: {}px; width: {}px; height: {}px"
    return "<h1>Card</h1>" + "".join(f'<div style="{style.format(*box)}"></div>' for box in boxes)


@pytest.fixture(scope="module")
def runs(tmp_path_factory, farm):
    needs("chromium")
    root = tmp_path_factory.mktemp("baselines") / "baselines"
    project = site_project(root, EVALS.replace("RUNS", "1"), farm.client_env)
    first = project.write({"site/card.html": card()}).run()
    approval = project.command("approve", "latest")
    assert approval.code == 0, approval.output
    changes = {"site/card.html": card((100, 200, 30, 20), (1000, 600, 1, 1))}
    second = project.write({**changes, "evals/own_eval.py": EVALS.replace("RUNS", "10")}).run()
    return SimpleNamespace(first=first, second=second)


def test_a_shot_with_no_baseline_is_new_and_fails(runs):
    attempt = runs.first.attempt("baselines / edited")
    assert (runs.first.code, attempt["outcome"]) == (1, "fail"), runs.first.stderr
    assert attempt["captures"][0]["baseline"]["status"] == "new"
    assert [(check["label"], check["passed"]) for check in attempt["checks"]] == [("baseline card", False)]
    assert "evalfarm approve" in attempt["reason"]
    assert "compared card with its baseline: new" in runs.first.output


def test_a_change_fails_with_its_counts_regions_and_pictures(runs):
    shot = Shot(runs.second, runs.second.attempt("baselines / edited"))
    baseline = shot.record["baseline"]
    assert (shot.attempt["outcome"], baseline["status"], baseline["changed_pixels"]) == (
        "fail",
        "changed",
        601,
    )
    assert baseline["changed_percent"] == pytest.approx(100 * 601 / (1280 * 720))
    assert baseline["regions"] == [
        {"x": 100, "y": 200, "width": 30, "height": 20},
        {"x": 1000, "y": 600, "width": 1, "height": 1},
    ]
    diff = shot.open(baseline["diff_path"])
    assert (601, RED) in diff.getcolors()
    assert diff.getpixel((1000, 600)) == RED
    approved = Shot(runs.first, runs.first.attempt("baselines / edited")).picture
    assert shot.open(baseline["baseline_path"]).tobytes() == approved.tobytes()
    assert "compared card with its baseline: changed, 601 pixels differ (0.07%)" in runs.second.output


def test_a_change_within_the_tolerance_passes_and_is_still_counted(runs):
    attempt = runs.second.attempt("baselines / tolerant")
    baseline = attempt["captures"][0]["baseline"]
    assert (attempt["outcome"], baseline["status"], baseline["changed_pixels"]) == ("pass", "passed", 601)


def test_fifty_captures_of_an_unchanged_page_under_load_all_pass(runs):
    captures = [
        capture
        for attempt in runs.second.attempts("baselines / unchanged")
        for capture in attempt["captures"]
    ]
    verdicts = [(each["baseline"]["status"], each["baseline"]["changed_pixels"]) for each in captures]
    assert verdicts == [("passed", 0)] * 50


def png(size=(100, 100), color="white", text_at=None):
    picture, data = Image.new("RGB", size, color), io.BytesIO()
    if text_at:
        ImageDraw.Draw(picture).text(text_at, "Hello", fill="black", font_size=30)
    picture.save(data, "PNG")
    return data.getvalue()


async def test_pixels_that_only_one_shot_has_are_changed():
    record, diff = await compare(png((100, 100)), png((90, 120)), Tolerances())
    assert (record.status, record.changed_pixels) == ("changed", 10 * 100 + 90 * 20)
    picture = Image.open(io.BytesIO(diff)).convert("RGB")
    assert (picture.size, picture.getpixel((0, 119))) == ((100, 120), RED)
    assert min(picture.getpixel((0, 0))) > 250


@pytest.mark.parametrize(
    ("color", "tolerances", "status"),
    [
        ("#fefefe", {}, "passed"),
        ("#f0f0f0", {}, "changed"),
        ("#f0f0f0", {"color_tolerance": 0.1}, "passed"),
        ("#000000", {"percent_tolerance": 100}, "passed"),
    ],
)
async def test_tolerances_decide_what_counts(color, tolerances, status):
    record, _ = await compare(png(), png(color=color), Tolerances(**tolerances))
    assert record.status == status


async def test_antialiasing_is_left_out_of_the_count_unless_it_is_asked_for():
    before, after = png(text_at=(5, 5)), png(text_at=(5.5, 6))
    lenient, _ = await compare(before, after, Tolerances())
    strict, _ = await compare(before, after, Tolerances(ignore_antialiasing=False))
    assert lenient.changed_pixels < strict.changed_pixels


async def test_a_damaged_baseline_is_never_the_apps_failure():
    with pytest.raises(CaptureVoid, match="comparison with the approved shot failed"):
        await compare(b"not a picture", png(), Tolerances())
