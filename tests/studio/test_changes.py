"""Following a run live, and the buttons that change things."""

from playwright.sync_api import expect

from evalfarm.core import layout
from tests.farm import Farm, Project
from tests.history.records import a_plan, an_eval, attempts_of, record_of
from tests.studio.conftest import READ_TOKEN
from tests.studio.seed import Seed, png

SLOW = """
    import asyncio
    from pathlib import Path

    from evalfarm import evaluate

    @evaluate("slow", runs=3)
    async def slow(c):
        while c.attempt.number > 1 and not (Path({gates!r}) / str(c.attempt.number)).exists():
            await asyncio.sleep(0.05)
"""


def to_review(seed, number, colours):
    """A run with a new shot in each attempt. `colours` has each case's shots."""
    plan = a_plan(an_eval(cases=list(colours), runs=2), project=f"review {number}")

    def extras(attempt, outcome):
        picture = png(colours[attempt.cell.case][attempt.number - 1])
        return {
            "artifacts": [seed.file(number, attempt, "home", "artifacts/home.png", picture)],
            "captures": [
                {"name": "home", "url": "/", "width": 640, "height": 360, "baseline": {"status": "new"}}
            ],
        }

    return seed.save(record_of(plan, attempts_of(plan, ["ff"] * len(colours), extras), number=number))


def baselines(farm, record):
    files = {
        cell.case: farm.store / layout.baseline(record.project, cell.key, "home") for cell in record.cells
    }
    return {case: file.read_bytes() for case, file in files.items() if file.exists()}


def test_a_run_fills_in_live_and_can_be_cancelled(visit, studio, tmp_path):
    project = Project(
        tmp_path / "live", {"evals/slow_eval.py": SLOW.format(gates=str(tmp_path))}, studio.client_env
    )
    runs = visit("/?project=live")
    assert project.command("run", "--detach").code == 0
    try:
        expect(runs.locator("tbody tr")).to_contain_text("1 of 3 ended")
        page = visit("/runs/latest?project=live")
        page.locator(".tile a").focus()
        page.evaluate("window.stayed = true")

        (tmp_path / "2").touch()
        expect(page.locator(".tile")).to_have_count(2)
        expect(page.locator(".tile a").first).to_be_focused()
        onlooker = visit(page.url, READ_TOKEN)
        expect(onlooker.locator("h1")).to_contain_text("running")
        expect(onlooker.locator("[data-post]")).to_have_count(0)

        page.get_by_role("button", name="Cancel run").click()
        expect(page.locator("h1")).to_contain_text("cancelled")
        expect(page.locator("[data-post]")).to_have_count(0)
        assert page.evaluate("window.stayed")
        counts = studio.get("/api/runs/latest?project=live")["counts"]
        assert (counts["pass"], counts["cancelled"]) == (2, 1)
    finally:
        (tmp_path / "2").touch()
        (tmp_path / "3").touch()


def test_one_shot_or_all_can_be_approved(visit, studio):
    colours = {"a": ["red", "red"], "b": ["blue", "blue"], "torn": ["black", "white"]}
    record = to_review(Seed(studio.store), 200, colours)
    page = visit(f"/runs/{record.id}/review")
    candidates = page.locator(".candidate")
    expect(candidates).to_have_count(4)
    tab = page.locator(".tabs a").last
    expect(tab).to_have_text("Review 4")

    candidates.first.get_by_role("button").click()
    expect(candidates.first).to_contain_text("now the baseline")
    assert baselines(studio, record) == {"a": png("red")}
    expect(tab).to_have_text("Review 3")

    page.get_by_role("button", name="Approve all").click()
    expect(candidates.nth(1)).to_contain_text("now the baseline")
    expect(page.locator("#notice")).to_contain_text("torn / home: its attempts disagree")
    assert baselines(studio, record) == {"a": png("red"), "b": png("blue")}

    candidates.last.get_by_role("button").click()
    expect(candidates.last).to_contain_text("now the baseline")
    assert baselines(studio, record)["torn"] == png("white")
    expect(tab).to_have_text("Review")


def test_a_regressed_run_can_be_accepted_as_the_reference(visit, studio):
    _, regressed = Seed(studio.store).nights(210, [10, 1], project="accepted")
    page = visit(f"/runs/{regressed.id}")
    page.get_by_role("button", name="Accept as reference").click()
    expect(page.locator("h1 .tag")).to_have_text(["regressed", "reference"])
    assert studio.get(f"/api/runs/{regressed.id}")["reference"]


def assert_nothing_can_be_approved(visit, farm, record, **who):
    page = visit(f"/runs/{record.id}/review", url=farm.url, **who)
    expect(page.locator(".top")).to_contain_text("read-only")
    assert (page.locator(".candidate").count(), page.locator("[data-post]").count()) == (1, 0)
    assert page.request.post(f"/api/runs/{record.id}/approve", data={}).status == 403
    assert baselines(farm, record) == {}


def test_the_read_token_hides_and_refuses_changes(visit, studio):
    record = to_review(Seed(studio.store), 220, {"a": ["red", "red"]})
    assert_nothing_can_be_approved(visit, studio, record, token=READ_TOKEN)


def test_a_read_only_farm_hides_and_refuses_changes_and_a_page_outlasts_its_restart(visit, tmp_path):
    with Farm(tmp_path, ["scheduler"], {"EVALFARM_READ_ONLY": "1", "EVALFARM_TOKEN": ""}) as farm:
        record = to_review(Seed(farm.store), 1, {"a": ["red", "red"]})
        assert_nothing_can_be_approved(visit, farm, record, token=None)

        page = visit("/", url=farm.url)
        farm.services["scheduler"][0].stop()
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.locator("#notice")).to_contain_text("not answering")
        to_review(Seed(farm.store), 2, {"a": ["red", "red"]})
        farm.services["scheduler"][0].start()
        expect(page.locator("tbody tr")).to_have_count(2)
        expect(page.locator("#notice")).to_be_empty()
        page.close()
        visit.errors[:] = [error for error in visit.errors if "ERR_CONNECTION" not in error]
