from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from evalfarm.core.records.artifact import Artifact
from evalfarm_scheduler.studio.reports import write_reports
from evalfarm_scheduler.studio.reports.junit import junit_xml
from evalfarm_scheduler.studio.reports.markdown import summary_markdown
from evalfarm_scheduler.studio.reports.webpage import MOST_ATTEMPTS, report_html
from tests.history.records import a_plan, a_run, an_eval, attempts_of, record_of
from tests.studio.looking import picture_widths, style
from tests.studio.seed import TRAP, Seed

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    "`",
    "```",
    "~~~",
    "\n",
    "\r",
    "|",
    "\\",
    "<b>",
    "]]>",
    "# ",
    "- ",
    "1. ",
    "*",
    "_",
    "\0",
    "\ud800",
    "\uffff",
]
any_text = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1).map("".join)


@pytest.fixture(autouse=True)
def no_step_summary(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def failing_with(text):
    record = a_run(a_plan(an_eval(runs=2)), "fe")
    changes = {"reason": text, "app_output": text, "cause": text, "eval": text}
    return record.model_copy(
        update={"attempts": [each.model_copy(update=changes) for each in record.attempts]}
    )


def structure(markdown):
    tokens = GITHUB.parse(markdown)
    inline = {child.type for token in tokens for child in token.children or []}
    return [token.type for token in tokens], inline


def test_junit_keeps_failures_and_errors_apart(shop):
    root = ElementTree.parse(shop.result.out / "junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["18", "7", "1", "0"]
    assert [suite.get("tests") for suite in root] == ["12", "3", "3"]
    error = root.find(".//testcase[@name='choose a plan / plain #3']/error")
    assert (error.get("type"), "KeyError" in error.get("message")) == ("eval_crashed", True)
    assert "three plans" in root.find(".//failure").text
    attachment = root.findtext(".//system-out").removeprefix("[[ATTACHMENT|").removesuffix("]]")
    assert (shop.result.out / attachment).read_bytes().startswith(b"\x89PNG")


def test_a_refused_run_is_an_error_in_junit_and_names_its_problem_in_every_report(tmp_path):
    record = a_run(a_plan(), "c", status="refused").model_copy(update={"problems": ["KEY is missing"]})
    write_reports(record, tmp_path)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (root.get("errors"), root.get("skipped")) == ("1", "1")
    assert all("KEY is missing" in file.read_text() for file in tmp_path.iterdir())


@given(any_text)
def test_junit_is_valid_and_markdown_keeps_its_shape_whatever_was_printed(tmp_path, text):
    record = failing_with(text)
    root = ElementTree.fromstring(junit_xml(record, tmp_path))
    assert (len(root.findall(".//failure")), len(root.findall(".//error"))) == (1, 1)
    assert structure(summary_markdown(record)) == structure(summary_markdown(failing_with("plain")))
    assert report_html(record, tmp_path).encode()


def test_hostile_names_stay_text_in_the_summary_and_attach_nothing(tmp_path):
    seed = Seed(tmp_path)
    record = seed.hostile(2, seed.hostile(1))
    summary = summary_markdown(record)
    blocks, inline = structure(summary)
    assert "html_block" not in blocks
    assert inline <= {"text", "strong_open", "strong_close", "code_inline"}
    cells = ["".join(child.content for child in token.children or []) for token in GITHUB.parse(summary)]
    assert TRAP in cells
    outputs = [out.text for out in ElementTree.fromstring(junit_xml(record, tmp_path)).iter("system-out")]
    assert outputs and not any("passwd" in output for output in outputs)


def test_the_summary_has_the_figures_and_goes_to_the_step_summary(shop):
    summary = (shop.result.out / "summary.md").read_text()
    assert summary.startswith("## shop: 10/17 passed")
    for part in ("| careful · guided | 3/3 | 100% | 44–100% |", "| guided over plain | +33 |", "KeyError"):
        assert part in summary
    assert shop.project.root.with_name("step.md").read_text().strip() == summary.strip()


def test_the_step_summary_keeps_what_it_held(tmp_path, monkeypatch):
    step = tmp_path / "step.md"
    step.write_text("earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))
    write_reports(Seed(tmp_path).nights(1, [10, 1])[1], tmp_path)
    assert step.read_text().startswith("earlier\n## docs: 7/20 passed, regressed")
    assert "| search / careful / web | regressed | 10/10 | 1/10 |" in step.read_text()


def test_show_writes_the_same_reports_later(shop, tmp_path):
    shop.project.command("show", shop.id, "--out", tmp_path)
    for name in ("summary.md", "report.html"):
        assert (tmp_path / name).read_text() == (shop.result.out / name).read_text()
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("tests") == "18"


def test_the_report_opens_from_disk_with_no_server(visit, shop):
    page = visit("about:blank", token=None)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((shop.result.out / "report.html").as_uri())
    assert style(page.locator(".tiles").first, "display") == "grid"
    assert len(picture_widths(page.locator("#sheet"))) == 20
    page.locator("label", has_text="Failed").click()
    expect(page.locator(".tile:visible")).to_have_count(10)
    page.locator(".tile:visible").first.click()
    attempt = page.locator("article:visible")
    expect(attempt.locator(".callout")).to_contain_text("three plans: scored 0.10")
    expect(attempt.locator(".transcript")).to_contain_text("Build the pricing page")
    expect(page.locator("#sheet")).to_be_hidden()
    assert all(url.startswith(shop.result.out.as_uri()) for url in requests)


def test_a_large_runs_reports_stay_small_and_lead_with_its_failures(tmp_path):
    record = Seed(tmp_path).sweep(1, cases=250)
    html = report_html(record, tmp_path)
    assert html.count("<article") == MOST_ATTEMPTS
    assert html.count('class="tile fail"') == record.counts["fail"] == 50
    assert "300 of 500 attempts" in html
    assert "And 30 more" in summary_markdown(record)


def test_the_report_reads_nothing_outside_its_folder(tmp_path):
    (tmp_path / "log.txt").write_text("a private note")
    plan = a_plan()
    fields = {"dir": "..", "files": [Artifact.of("log", "log.txt", "text/plain", b"x")]}
    write_reports(record_of(plan, attempts_of(plan, ["p"], lambda *_: fields)), tmp_path / "out")
    assert "a private note" not in (tmp_path / "out/report.html").read_text()
