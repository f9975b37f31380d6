"""Pages that break other tools."""

import select

import pytest

from tests.capture.shots import BLUE, GREEN, MASK, WHITE


def test_a_page_is_shot_at_1280_by_720_with_the_text_that_it_shows(page):
    root = page("root")
    assert (root.picture.size, root.color()) == ((1280, 720), GREEN)
    assert (root.record["width"], root.record["height"], root.record["status"]) == (1280, 720, 200)
    assert root.page["text"].split() == ["Welcome", "shadow"]


@pytest.mark.parametrize(("case", "status"), [("missing", 404), ("broken", 500)])
def test_an_error_page_is_an_answer_and_is_recorded(page, case, status):
    assert (page(case).record["status"], page(case).color()) == (status, GREEN)


def test_an_error_with_no_body_is_an_answer_too(page):
    assert (page("bodiless").record["status"], page("bodiless").picture.size) == (500, (1280, 720))


def test_gateway_errors_mean_still_starting_to_the_poll_and_to_the_browser(page):
    assert (page("starting").record["status"], page("starting").color()) == (200, GREEN)


def test_an_app_that_never_gets_past_starting_times_out_with_its_status(page):
    assert "4s ran out while waiting for the app to answer" in page("gateway").failure
    assert "it answered 503" in page("gateway").failure


def test_the_console_errors_and_failed_requests_are_recorded(page):
    report = page("talkative").page
    assert report["console"] == ["log: cart has 3 {open: true} [1, 2]", "error: broken ?"]
    assert [error.splitlines()[0] for error in report["page_errors"]] == ["Error: oops"]
    assert sorted(line.rpartition("/")[2] for line in report["failed_requests"]) == [
        "missing.png: 404",
        "nobody.png: could not connect",
    ]


def test_a_flood_on_the_console_is_cut_short(page):
    console = page("chatter").page["console"]
    assert (len(console), console[0], page("chatter").color()) == (201, "log: line 0", GREEN)
    assert console[-1].endswith("more]")


@pytest.mark.parametrize("case", ["duration", "instructed", "idle"])
def test_a_wait_lets_the_page_finish(page, case):
    assert page(case).color() == GREEN


def test_event_streams_websockets_and_two_long_polls_do_not_keep_a_page_from_idling(page):
    assert sorted(page("streams").page["text"].split()) == ["event", "event", "event", "socket"]
    assert page("streams").color() == GREEN


def test_three_endless_requests_time_out_and_are_named(page):
    reason = page("endless").failure
    assert "ran out while waiting for the page to go idle" in reason
    assert all(f"/hang?{name}" in reason for name in "abc")


def test_a_page_that_never_loads_times_out_and_names_what_holds_it(page):
    assert "ran out while loading the page; still in flight: GET http://localhost:" in page("stuck").failure
    assert "/hang?picture" in page("stuck").failure


@pytest.mark.parametrize("case", ["font", "modules, font"])
def test_a_font_that_never_arrives_gives_way_to_the_fallback(page, case):
    assert (0, 0, 0) in page(case).colors((0, 0, 200, 60))
    assert page(case).picture.tobytes() == page("fallback").picture.tobytes()


def test_nothing_is_lost_of_a_page_of_many_modules(page):
    assert page("modules, picture").color() == page("modules, moved").color() == GREEN
    (failed,) = page("modules, picture").page["failed_requests"]
    assert failed.endswith("/missing.png: 404")
    assert page("modules, moved").record["status"] == 404


@pytest.mark.parametrize("case", ["after the load", "modules, after the load"])
def test_pictures_that_a_script_adds_after_the_load_are_waited_for(page, case):
    assert (page(case).color(50, 50), page(case).color(50, 150)) == (GREEN, BLUE)


@pytest.mark.parametrize("case", ["modules, stale", "cold, replaced", "cold, untold", "cold, mixed"])
def test_a_dev_server_that_bundles_its_dependencies_again_and_reloads_is_waited_for(page, case):
    assert page(case).color() == GREEN


def test_cjk_and_emoji_are_real_glyphs(page):
    boxes = [(0, top, 100, top + 100) for top in range(0, 600, 100)]
    # The last is a character that no font has, so a missing glyph would equal it.
    assert len({page("glyphs").picture.crop(box).tobytes() for box in boxes}) == len(boxes)
    assert any(green > blue + 60 for _, green, blue in page("glyphs").colors(boxes[4]))


def test_a_full_page_has_its_lazy_images_and_revealed_sections(page):
    lazy, first = page("lazy"), 720 + 4500
    assert lazy.picture.size == (1280, first + 600 + 1500)
    assert [lazy.color(y=first + 50 + 100 * row) for row in range(6)] == [GREEN] * 6


def test_a_full_page_keeps_the_window(page):
    assert (page("lazy").color(y=719), page("lazy").color(y=720)) == (BLUE, WHITE)
    assert page("short").picture.size == (500, 400)
    assert page("responsive").colors((0, 0, 1280, 1500)) == {GREEN}, "the page saw its window resized"


@pytest.mark.parametrize("case", ["shell", "fixed shell"])
def test_a_full_page_of_an_app_shell_shows_the_whole_pane(page, case):
    shell, height = page(case), 60 + 620 + 1500 + 100 + 40
    assert shell.picture.size == (1280, height)
    assert [shell.color(y=y) for y in (679, 680, height - 41, height - 1)] == [
        (255, 255, 0),
        WHITE,
        GREEN,
        (0, 255, 255),
    ]
    assert shell.color(100, height - 41) == BLUE


def test_panes_side_by_side_are_all_shown_whatever_the_fields_of_their_form_are_named(page):
    assert (page("board").picture.size, page("board").color(y=3099)) == ((1280, 3100), GREEN)


def test_a_long_dialog_in_the_middle_of_the_window_is_shown_from_its_top_to_its_end(page):
    assert [page("modal").color(y=y) for y in (99, 100, 199, 1799)] == [WHITE, GREEN, GREEN, GREEN]


def test_the_bars_at_the_foot_of_a_shell_stay_at_its_foot(page):
    assert page("bars").colors((0, 0, 1280, 1450)) == {GREEN}
    assert (page("bars").color(y=1550), page("bars").color(50, 1550)) == (BLUE, WHITE)


@pytest.mark.parametrize("case", ["attached", "layer", "part"])
def test_a_background_that_follows_the_window_covers_the_full_page(page, case):
    assert page(case).colors((0, 0, 1280, 1500)) == {GREEN}


def test_a_right_to_left_page_that_overflows_is_shot_where_its_window_is(page):
    assert page("reversed").colors((0, 0, 1280, 1500)) == {GREEN}


@pytest.mark.parametrize("case", ["sliding", "sliding slowly"])
def test_a_section_that_slides_in_and_out_as_it_is_passed_is_present(page, case):
    assert page(case).color(y=1550) == GREEN


def test_text_that_is_transparent_in_the_picture_is_not_among_what_the_page_shows(page):
    assert page("transparent").page["text"].split() == ["Shown", "Below"]


def test_a_fade_that_a_script_draws_is_waited_for(page):
    assert page("fading").color(y=50) == GREEN


def test_a_toast_is_still_there_and_a_splash_screen_is_gone(page):
    toast = page("toast")
    assert (toast.color(y=50), toast.color(), toast.page["text"]) == (GREEN, WHITE, "Saved")


def test_a_very_tall_page_is_cut_at_40000_pixels(page):
    tall = page("tall")
    assert (tall.picture.size, tall.record["truncated"]) == ((1280, 40_000), True)
    assert (tall.color(y=39_899), tall.color(y=39_999)) == (BLUE, GREEN)
    assert not page("lazy").record["truncated"]


def test_animations_and_transitions_are_at_their_end_and_there_is_no_caret(page):
    assert page("animated").colors((0, 0, 1280, 500)) == {GREEN}
    assert page("animated").colors((0, 500, 1280, 720)) == {WHITE}


def test_a_page_whose_policy_forbids_scripts_is_shot_like_any_other(page):
    plain = page("scriptless")
    assert [plain.color(y=y) for y in (50, 150, 5050)] == [GREEN, MASK, BLUE]
    assert plain.page["text"] == "Plain"


def test_webgl_is_drawn(page):
    assert page("webgl").color(10, 10) == GREEN


def test_dialogs_are_answered(page):
    assert page("dialogs").color() == GREEN
    assert "confirm: Sure?" in page("dialogs").page["console"]


@pytest.mark.parametrize("case", ["redirect", "moved", "api"])
def test_redirects_and_a_second_port_work(page, case):
    assert page(case).color() == GREEN


def test_the_address_is_the_one_where_the_page_ended(page):
    assert page("redirect").record["url"].endswith("/color?is=00ff00")


def test_a_redirect_to_nowhere_fails_and_names_the_address(page):
    assert "could not open http://localhost:4999/ (could not connect)" in page("dead end").failure


@pytest.mark.parametrize(
    ("case", "stage"),
    [("nagging", "loading the page"), ("busy", "loading the page"), ("busy later", "taking")],
)
def test_a_page_that_never_yields_ends_by_its_timeout(page, case, stage):
    assert f"the timeout of 4s ran out while {stage}" in page(case).failure


def test_runaway_memory_crashes_only_its_own_tab(page):
    assert "crashed its tab" in page("greedy").failure


def test_memory_outside_the_scripts_heap_is_limited_too(page):
    assert 0 < int(page("hoarding").page["text"]) < 1024


def test_an_address_that_is_a_download_fails_at_once(page):
    assert "is a download, and not a page" in page("download").failure


@pytest.mark.parametrize("case", ["downloading", "popup"])
def test_a_page_that_starts_a_download_or_opens_a_popup_is_shot(page, case):
    assert page(case).color() == GREEN


def test_no_page_costs_another_its_shot(run):
    assert "retrying" not in run.output


def test_a_page_cannot_reach_the_capture_nodes_loopback(shot, forbidden):
    assert shot("prying").page["text"].split() == ["refused"] * 3
    assert select.select(forbidden, [], [], 0)[0] == []


def test_masks_cover_their_elements_and_nothing_else(page):
    masked = page("masked")
    assert masked.colors((0, 0, 1280, 100)) == masked.colors((0, 1700, 1280, 1800)) == {MASK}
    assert masked.colors((0, 100, 1280, 200)) == {GREEN}
    assert masked.colors((0, 300, 100, 400)) == {MASK}


def test_masks_cover_what_a_wrapper_of_no_size_holds_on_a_zoomed_page(page):
    wrapped = page("wrapped")
    assert wrapped.colors((0, 0, 1280, 200)) == wrapped.colors((0, 400, 1280, 600)) == {MASK}
    assert wrapped.colors((0, 200, 1280, 400)) == {GREEN}


def test_a_mask_that_is_no_selector_is_the_evals_mistake(page):
    attempt = page("bad mask").attempt
    assert attempt["outcome"] == "error"
    assert "the mask 'div[' is not a CSS selector" in attempt["reason"]


def test_mobile_is_a_phone_with_a_touch_screen(page):
    assert (page("phone").picture.size, page("phone").color(200, 1400)) == ((390, 1500), GREEN)
    assert "Mobile Safari" in page("cookies").page["text"]


def test_a_phone_shrinks_a_page_that_was_not_made_for_it(page):
    wide = page("desktop page on a phone")
    assert wide.picture.width == 390
    assert wide.picture.height == pytest.approx(4900 * 390 / 980, abs=2)
    assert wide.color(385, wide.picture.height - 10) == GREEN


def test_cookies_and_local_storage_open_a_signed_in_page(page):
    assert "cookie: session=abc;" in page("cookies").page["text"]
    assert page("signed in").page["text"].startswith("cookie visitor=ada; storage ada;")


def test_a_server_that_dies_under_the_browser_fails_with_its_last_output(page):
    assert "is not running" in page("exit").failure
    assert "out of cheese" in page("exit").failure
