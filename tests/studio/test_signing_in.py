import http.client
import re
import signal
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.farm import TOKEN, Project
from tests.studio.seed import Seed


def ask(farm, path, method="GET", body=None, headers=None):
    """Follows no redirect."""
    connection = http.client.HTTPConnection("127.0.0.1", farm.port, timeout=60)
    connection.request(method, path, body, headers or {})
    with connection.getresponse() as answer:
        connection.close()
        return answer


def test_a_shared_link_asks_for_the_token_and_then_opens(visit, studio, seeded):
    link = f"/runs/{seeded.dropped.id}/attempts/1-2?outcome=fail"
    page = visit(f"{link}#transcript", token=None)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("rejected")
    assert page.context.cookies() == []

    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{studio.url}{link}#transcript")
    (cookie,) = page.context.cookies()
    assert (cookie["value"], cookie["httpOnly"], cookie["sameSite"]) == (TOKEN, True, "Lax")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.context.cookies() == []


def test_a_link_followed_from_another_site_keeps_the_visitor_signed_in(visit, studio, seeded, tmp_path):
    (tmp_path / "chat.html").write_text(f'<a href="{studio.url}/runs/{seeded.dropped.id}">look</a>')
    page = visit((tmp_path / "chat.html").as_uri())
    page.get_by_text("look").click()
    expect(page.locator("h1")).to_contain_text(seeded.dropped.id)


def test_evalfarm_studio_opens_the_projects_history_and_the_token_leaves_the_address(visit, tmp_path):
    project = Project(tmp_path / "thrifty")
    record = Seed(project.root / ".evalfarm").dropped(1)
    with project.start("studio", env={"BROWSER": "true"}) as process:
        try:
            page = visit(re.search(r"http://\S+token=\S+", process.stdout.readline())[0], token=None)
            expect(page.locator("tbody th code")).to_have_text([record.id])
            assert "token=" not in page.url
            page.close()
        finally:
            process.send_signal(signal.SIGINT)


@pytest.mark.parametrize(
    "wanted", ["//a.test", "/\\a.test", "/\t/a.test", "https://a.test", "javascript:1", "/\r\nX: y", ""]
)
def test_next_never_leaves_the_site(studio, wanted):
    assert ask(studio, f"/sign-in?token={TOKEN}&next={quote(wanted)}").getheader("Location") == "/"


def test_a_wrong_token_leaves_the_address_too_and_sets_no_cookie(studio):
    answer = ask(studio, "/sign-in?token=wrong&next=/trend")
    assert answer.getheader("Location") == "/sign-in?next=%2Ftrend&rejected=1"
    assert answer.getheader("Set-Cookie") is None


def test_the_cookie_is_secure_behind_https(studio):
    answer = ask(studio, f"/sign-in?token={TOKEN}", headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in answer.getheader("Set-Cookie")


def test_a_form_too_long_for_a_token_is_refused(studio):
    assert ask(studio, "/sign-in", "POST", "token=" + "x" * 20_000).status == 422


def test_no_view_or_thumbnail_opens_without_the_token(studio, seeded):
    run = f"/runs/{seeded.dropped.id}"
    thumbnail = f"{run}/thumbnails/{seeded.dropped.attempts[1].dir}/artifacts/home.png"
    for path in ("/", "/trend", run, f"{run}/attempts/1-1", f"{run}/compare", f"{run}/review", thumbnail):
        assert studio.request("GET", path)[0] == 200
        assert ask(studio, path).getheader("Location").startswith("/sign-in?")
