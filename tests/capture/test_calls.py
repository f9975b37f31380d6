"""`c.capture` itself."""

import hashlib

import pytest

from evalfarm.errors import UsageError
from evalfarm_worker.captures.names import Names, default_name
from tests.capture.conftest import SECRET
from tests.capture.shots import BLUE, GREEN


def test_names_come_from_paths_and_each_png_matches_its_record(run):
    attempt = run.attempt("call / names")
    assert [artifact["path"] for artifact in attempt["artifacts"]] == [
        "artifacts/root.png",
        "artifacts/login.png",
        "artifacts/shop-café.png",
    ]
    for artifact in attempt["artifacts"]:
        assert (
            hashlib.sha256(run.file(attempt, artifact["path"]).read_bytes()).hexdigest() == artifact["sha256"]
        )
    assert attempt["scores"]["bytes"] == attempt["artifacts"][-1]["size"]


@pytest.mark.parametrize(
    "path", ["/../../etc/passwd", "/%2e%2e%2f", "/.hidden", "/a~2", "/" + "é" * 500, "/%00"]
)
def test_every_path_gives_a_name_that_is_fit_for_a_file(path):
    names = Names()
    names.take(default_name(path))
    assert "/" not in names.stem(default_name(path))


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "a\\b", "/abs", "a\nb", "login~2", "x" * 200])
def test_a_name_that_could_leave_its_folder_or_meet_a_retrys_is_refused(name):
    with pytest.raises(UsageError, match="cannot name a capture"):
        Names().take(name)


def test_the_output_has_a_line_for_each_shot(run):
    assert "saved artifacts/login.png (1280×720, status 404)" in run.output
    assert "saved artifacts/page.png (1280×40000, cut at 40,000 px)" in run.output


def test_each_wrong_argument_is_named(run):
    attempt = run.attempt("call / mistakes")
    assert attempt["outcome"] == "pass", attempt["reason"]
    assert len(attempt["checks"]) == 13


def test_an_app_that_never_answers_fails_and_says_which_stage_ran_out(shot):
    assert "1s ran out while waiting for the app to answer" in shot("nobody listens").failure
    assert "nothing listens on port 3000" in shot("nobody listens").failure


def test_a_served_process_that_exited_fails_at_once_with_its_output(shot):
    assert "no such module" in shot("server exits").failure


def test_a_failure_that_is_caught_fails_nothing_and_frees_its_name(shot):
    caught = shot("caught")
    assert (caught.attempt["outcome"], caught.color()) == ("pass", GREEN)
    assert caught.attempt["artifacts"][0]["path"] == "artifacts/home.png"


@pytest.mark.parametrize("name", ["ipv6 only", "shunned port", "from setup", "restarted"])
def test_the_app_is_found_however_it_listens(shot, name):
    assert (shot(name).attempt["outcome"], shot(name).color()) == ("pass", GREEN)


def test_no_capture_sees_anothers_cookies_storage_or_cache(shot):
    names = ["first", "later 0", "later 1", "later 2"]
    texts = sorted(shot("forgetful", name).page["text"] for name in names)
    assert all(text.startswith("cookie none; storage none; fetch ") for text in texts)
    assert texts[0].endswith("fetch 1;")
    assert texts[-1].endswith("fetch 4;")
    assert not texts[1].endswith("fetch 1;")


def test_a_capture_after_an_edit_shows_the_edit(shot):
    assert (shot("edited", "before").color(), shot("edited", "after").color()) == (GREEN, BLUE)


def test_a_secret_that_the_page_shows_is_blanked_everywhere(run, shot):
    secret = shot("secret")
    assert secret.record["url"].endswith("#[redacted]")
    assert all("[redacted]" in str(part) for part in secret.page.values())
    assert SECRET not in run.output + str(secret.page)


def test_the_option_that_switches_the_browser_off_makes_the_call_raise(run):
    attempt = run.attempt("call / switched off")
    assert (attempt["outcome"], attempt["cause"]) == ("error", "browser_disabled")
    assert "capture.browser" in attempt["reason"]


def test_the_attempts_own_timeout_ends_a_longer_capture(run):
    attempt = run.attempt("call / attempt's timeout")
    assert (attempt["outcome"], attempt["cause"]) == ("fail", "timeout")
