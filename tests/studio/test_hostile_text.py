"""What agents, pages, models and names hold stays text."""

from playwright.sync_api import expect

from evalfarm_scheduler.studio.links import url
from evalfarm_scheduler.studio.reports import write_reports
from tests.studio.looking import picture_widths
from tests.studio.seed import TRAP


def assert_only_text(page):
    assert TRAP in page.locator("main").text_content(), page.url
    assert page.locator(".trap, body script, [onerror], a[href^='//']").count() == 0, page.url
    assert all(picture_widths(page.locator("main")))
    assert "\u202e" not in page.locator("body").text_content()


def test_it_stays_text_in_every_view(visit, seeded):
    run = f"/runs/{seeded.hostile.id}"
    page = visit(url("/", project=TRAP))
    assert_only_text(page)
    for path in (
        url("/trend", project=TRAP, profile=TRAP, eval=TRAP),
        url(run, eval=TRAP, agent=TRAP, case=TRAP, shot=TRAP),
        f"{run}/attempts/1-2",
        f"{run}/compare",
        f"{run}/compare?against={seeded.calm.id}",
        f"{run}/review",
    ):
        assert page.goto(path).ok
        assert_only_text(page)
        expect(page.locator(".empty")).to_have_count(0)


def test_it_stays_text_through_a_live_update_and_a_notice(visit, seeded):
    page = visit(f"/runs/{seeded.hostile.id}")
    page.get_by_label("Environment").select_option(f"b{TRAP}")
    expect(page.locator(".tile")).to_have_count(3)
    assert_only_text(page)
    page.goto(f"/runs/{seeded.hostile.id}/review")
    page.get_by_role("button", name="Approve", exact=True).first.click()
    expect(page.locator("#notice")).to_contain_text(f"Approved {TRAP}")
    assert_only_text(page)


def test_it_stays_text_in_the_report(visit, studio, seeded):
    folder = studio.store / "runs" / seeded.hostile.id
    write_reports(seeded.hostile, folder)
    page = visit((folder / "report.html").as_uri())
    assert_only_text(page)
    expect(page.locator("#attempt-1-2 .transcript li")).to_have_count(5)


def test_the_policy_would_stop_markup_that_got_through(visit):
    page = visit("/")
    page.evaluate(
        """() => {
            const script = Object.assign(document.createElement("script"), { text: "window.ran = true" });
            document.body.append(script);
            document.body.insertAdjacentHTML("beforeend", '<p id="styled" style="position: fixed">');
        }"""
    )
    assert page.evaluate("[window.ran, getComputedStyle(styled).position]") == [None, "static"]
    assert all("Content Security Policy" in error for error in visit.errors)
    visit.errors.clear()
