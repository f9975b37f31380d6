"""Every view, on a real run, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.studio.looking import overflows, picture_widths, style
from tests.studio.shop import BUTTON


def test_runs_are_listed_newest_first_by_project_under_the_farms_capacity(visit, shop, seeded):
    page = visit("/")
    expect(page.locator("#farm")).to_contain_text(
        re.compile(r"1 worker, \d of 8 slots busy, \d attempts? queued\s+1 capture node, ")
    )
    expect(page.locator(f"#run-{seeded.sweep.id}")).to_be_visible()
    page.get_by_label("Project").select_option("shop")
    expect(page.locator("tbody th code")).to_have_text([shop.id, shop.first])
    assert page.url.endswith("/?project=shop")
    row = page.locator(f"#run-{shop.id} td")
    expect(row).to_contain_text(["10/17 passed", "59%", "36–78%", "1", "$1.", re.compile(r"\ds|\dm")])


def test_a_run_shows_its_cells_with_intervals_and_lift(visit, shop):
    page = visit(shop.path)
    row = page.locator(".cells tr", has_text="careful · guided")
    expect(row.locator("td")).to_contain_text(["3/3", "100%", "44–100%"])
    expect(row).to_contain_text("lift +33")
    expect(page.locator(".totals")).to_contain_text("56% with errors as failures")
    page.get_by_role("link", name="careful · plain").first.click()
    expect(page.locator("#estimates")).to_contain_text("pass^2 33%")
    expect(page.locator("#questions")).to_contain_text("2 for guided")


def test_a_regression_is_named_and_leads_to_its_attempts(visit, seeded):
    page = visit(f"/runs/{seeded.nights[2].id}")
    expect(page.locator("#regressions tr")).to_have_text(
        re.compile("search / careful / web.*10/10 → 2/10", re.S)
    )
    page.locator("#regressions tr a").click()
    expect(page.locator(".tile")).to_have_count(10)


def test_the_contact_sheet_has_a_thumbnail_of_every_shot_framed_by_outcome(visit, shop):
    page = visit(shop.path)
    shots = sum(len(attempt["artifacts"]) for attempt in shop.result.record["attempts"])
    widths = picture_widths(page.locator("#sheet"))
    assert len(widths) == shots == 20
    assert max(widths) == 512
    frames = {style(page.locator(f".tile.{o} .face").first, "borderColor") for o in ("pass", "fail", "error")}
    assert len(frames) == 3
    expect(page.locator(".tile.error")).to_contain_text("KeyError")


def test_filters_combine_and_live_in_the_address(visit, shop):
    page = visit(shop.path)
    tiles = page.locator(".tile")
    page.get_by_role("link", name="Failed 7").click()
    expect(tiles).to_have_count(10)
    for name, value, left in [
        ("Eval", "pricing page", 4),
        ("Agent", "hasty", 3),
        ("Environment", "plain", 2),
    ]:
        page.get_by_label(name, exact=True).select_option(value)
        expect(tiles).to_have_count(left)
    expect(visit(page.url).locator(".tile.fail")).to_have_count(2)
    page.go_back()
    expect(tiles).to_have_count(3)
    expect(page.get_by_label("Environment")).to_have_value("")
    page.get_by_label("Eval", exact=True).select_option("sales dashboard")
    expect(page.locator(".empty")).to_contain_text("No attempt matches")


def test_a_large_run_is_paged_and_a_row_opens_its_cases(visit, seeded):
    page = visit(f"/runs/{seeded.sweep.id}")
    expect(page.locator(".tile")).to_have_count(60)
    page.get_by_role("link", name="Last").click()
    expect(page.locator("#sheet .pager")).to_contain_text("121–140 of 140")
    page.get_by_role("link", name="careful · guided", exact=True).click()
    expect(page.locator("#cells .pager")).to_contain_text("1–50 of 72")
    page.get_by_role("link", name="case 7", exact=True).click()
    expect(page.locator(".tile")).to_have_text([re.compile("guided · case 7")])


def test_an_attempt_gives_its_reason_first_and_then_all_the_evidence(visit, shop):
    page = visit(f"{shop.path}/attempts/1-3")
    expect(page.locator(".story > section").first).to_contain_text("three plans: scored 0.10")
    expect(page.locator("#checks li")).to_contain_text(["no script errors", "three plans"])
    expect(page.locator("#screenshots")).to_contain_text("image/png")
    assert picture_widths(page.locator("#screenshots")) == picture_widths(page.locator(".verdict")) == [1280]
    expect(page.locator(".verdict")).to_contain_text("The right half of the page is empty")
    expect(page.locator("#transcript li b")).to_contain_text(["Task", "Thinking", "Bash", "Write", "Agent"])
    page.locator("#transcript summary", has_text="index.html").first.click()
    expect(page.locator("#transcript details[open] pre").last).to_contain_text("content: <!doctype html>")
    expect(page.locator("#changes details", has_text="index.html").locator(".added").first).to_be_visible()
    expect(page.locator("#log")).to_contain_text("the page has")
    expect(page.locator("#output")).to_contain_text("GET /site.css")
    expect(page.locator("aside .swatch")).to_contain_text(["sandbox", "setup", "agent", "capture", "judge"])
    widths = page.locator("aside rect").evaluate_all(
        "all => all.map(r => parseFloat(r.getAttribute('width')))"
    )
    assert sum(widths) == pytest.approx(100, abs=0.1)


def test_an_attempt_shows_the_pages_errors_and_failed_requests(visit, shop):
    messages = visit(f"{shop.path}/attempts/3-2").locator("#pages li.fail")
    expect(messages).to_contain_text(["render is not defined", "plans.js"])


def test_a_journeys_step_marks_the_point_that_was_clicked(visit, shop):
    page = visit(f"{shop.path}/attempts/6-1")
    expect(page.locator(".steps b")).to_have_text(["click", "done"])
    picture_widths(page.locator(".steps"))
    picture, point = page.locator(".steps img").first.bounding_box(), page.locator(".point").bounding_box()
    place = [
        (point[start] + point[size] / 2 - picture[start]) / picture[size]
        for start, size in (("x", "width"), ("y", "height"))
    ]
    assert place == pytest.approx(BUTTON, abs=0.01)


def test_a_file_that_retention_dropped_or_that_is_missing_says_so(visit, seeded):
    page = visit(f"/runs/{seeded.dropped.id}")
    page.locator(".tile", has_text="retention dropped").click()
    expect(page.locator("#screenshots")).to_contain_text("artifacts/home.png was not kept")
    expect(page.locator("#transcript")).to_contain_text("transcript.json was not kept")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#transcript")).to_contain_text("missing or damaged")


def test_two_arms_stand_side_by_side_with_the_answers(visit, shop):
    page = visit(f"{shop.path}/compare")
    expect(page.locator(".heads b")).to_have_text(["plain", "guided"])
    couple = page.locator(".couple").first
    assert picture_widths(couple) == [1280, 1280]
    left, right = couple.locator("img").all()
    assert ".1-1/" in left.get_attribute("src") and ".2-1/" in right.get_attribute("src")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    expect(couple.locator(".answer")).to_contain_text(
        re.compile("for guided.*plain as A: Attempt B has", re.S)
    )
    page.get_by_label("Which pairs").select_option("outcome")
    expect(page.locator(".couple h3")).to_have_text(["Attempt #3"])
    page.get_by_label("Sides").select_option("3")
    expect(page.locator(".heads b")).to_have_text(["careful", "hasty"])


def test_two_runs_stand_side_by_side(visit, shop):
    page = visit(f"{shop.path}/compare")
    page.get_by_role("link", name="With another run").click()
    expect(page.locator(".heads b")).to_have_text([shop.first, shop.id])
    page.get_by_label("Eval", exact=True).select_option("sales dashboard")
    expect(page.locator(".couple")).to_have_count(3)
    couple = page.locator(".couple").first
    assert picture_widths(couple) == [1280, 1280, 390, 390]
    assert shop.first in couple.locator("img").first.get_attribute("src")
    expect(page.locator(".couple").last).to_contain_text("No such attempt")


def test_review_shows_baseline_shot_diff_and_regions(visit, shop):
    candidate = visit(f"{shop.path}/review").locator(".candidate")
    expect(candidate).to_contain_text("the same in 3 attempts")
    expect(candidate.locator("figcaption")).to_contain_text(["Baseline", "New shot", "Diff"])
    assert picture_widths(candidate) == [1280] * 3
    regions = shop.result.attempts("sales dashboard")[0]["captures"][0]["baseline"]["regions"]
    expect(candidate.locator(".overlay rect")).to_have_count(len(regions))
    assert regions


def test_a_trend_plots_pass_rate_with_intervals_and_cost(visit, seeded):
    page = visit(f"/runs/{seeded.nights[0].id}")
    page.get_by_role("link", name="Trend", exact=True).click()
    rates, costs = page.locator(".series", has_text="careful").locator("svg").all()

    def heights(shapes, name):
        return [1 - float(shape.get_attribute(name)[:-1]) / 100 for shape in shapes.all()]

    assert heights(rates.locator("circle"), "cy") == pytest.approx([0.8, 1, 0.2, 0.9])
    lows = [night.pools[0].interval[0] for night in seeded.nights]
    assert heights(rates.locator(".range"), "y1") == pytest.approx(lows, abs=0.001)
    expect(costs.locator("text").first).to_have_text("$0.40")
    assert heights(costs.locator("circle"), "cy") == pytest.approx([0.75, 0.8, 0.85, 0.9])
    rates.locator("circle").nth(2).click()
    expect(page.locator("h1")).to_contain_text(seeded.nights[2].id)


def test_the_keyboard_reaches_a_failure_and_steps_through_the_others(visit, shop):
    page = visit("/?project=shop", viewport={"width": 1440, "height": 900})

    def press(*keys):
        page.wait_for_load_state()
        for key in keys:
            page.keyboard.press(key)

    press("j", "Enter")
    page.wait_for_url(f"**{shop.path}")
    press("j", "ArrowDown", "ArrowRight")
    expect(page.locator(".tile a").nth(5)).to_be_focused()
    press("/", "Tab", "Tab", "Enter")
    expect(page.locator(".tile")).to_have_count(10)
    expect(page.locator("#only-fail")).to_be_focused()
    press("j", "Enter")
    page.wait_for_url("**/attempts/1-3?outcome=fail")
    press("n")
    page.wait_for_url("**/attempts/3-2?outcome=fail")
    press("u")
    page.wait_for_url(f"**{shop.path}?outcome=fail")
    press("?")
    expect(page.locator("#keys")).to_be_visible()


def test_every_view_fits_a_phone_and_follows_the_dark_scheme(visit, shop, seeded):
    page = visit("/", viewport={"width": 360, "height": 740})
    assert style(page.locator("body"), "backgroundColor") == "rgb(255, 255, 255)"
    page.emulate_media(color_scheme="dark")
    assert style(page.locator("body"), "backgroundColor") == "rgb(19, 20, 22)"
    runs = (shop.path, f"/runs/{seeded.hostile.id}")
    views = ("", "/attempts/1-3", "/compare", "/review")
    for path in ("/", "/trend?project=docs", *(run + view for run in runs for view in views)):
        page.goto(path)
        assert not overflows(page), path


def test_views_with_nothing_to_show_say_what_to_do(visit, seeded):
    page = visit("/")
    for path, advice in {
        "/?project=none": "evalfarm init",
        "/trend?project=none": "No run has ended yet",
        f"/runs/{seeded.dropped.id}/compare": "compare=Compare(",
        f"/runs/{seeded.dropped.id}/review": "baseline=True",
    }.items():
        page.goto(path)
        expect(page.locator(".empty")).to_contain_text(advice)


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/nowhere", 404, "There is no page"),
        ("/runs/xyz", 404, "xyz"),
        ("/runs/0000", 409, "give more of the id"),
        ("/runs/000000000004/attempts/9-9", 404, "has no attempt 9-9"),
        ("/runs/000000000004/compare?sides=0", 404, "has no comparison 0"),
        ("/runs/000000000004?page=two", 422, "page: "),
        ("/runs/000000000004/thumbnails/run.json", 404, "has no file"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(studio, seeded, path, status, said):
    answered, body = studio.request("GET", path)
    assert (answered, body[:15]) == (status, b"<!doctype html>")
    assert said in body.decode()


def test_the_api_still_answers_problems_as_json(studio):
    assert studio.request("GET", "/api/runs/xyz")[1].startswith(b'{"detail"')
