import re

import pytest

from evalfarm.core.events import Line
from evalfarm.core.records.questions import QuestionRecord
from evalfarm.errors import EvalfarmError
from evalfarm.usage import Usage
from evalfarm_cli.exits import code_for_run
from evalfarm_cli.export import file_path
from evalfarm_cli.output.progress import Progress
from evalfarm_cli.output.summary import summary
from evalfarm_scheduler.regressions import compare
from tests.cli.records import in_turn, record_of


def text(record):
    return re.sub(" {2,}", "  ", "\n".join(line.plain for line in summary(record)))


@pytest.mark.parametrize(
    ("outcomes", "more", "code"),
    [
        (("pass", "pass"), {}, 0),
        (("pass", "fail"), {}, 1),
        (("pass", "fail"), {"options": {"min_pass_rate": 0.5}}, 0),
        (("error", "fail"), {}, 1),
        (("error", "pass"), {}, 3),
        (("error", "error"), {}, 3),
        (("pass", "cancelled"), {"status": "budget"}, 3),
        (("pass", "cancelled"), {"status": "interrupted"}, 3),
        (("fail", "cancelled"), {"status": "cancelled"}, 130),
        (("cancelled", "cancelled"), {"status": "refused"}, 2),
    ],
)
def test_exit_codes(outcomes, more, code):
    assert code_for_run(record_of(in_turn(*outcomes), runs=2, **more)) == code


def test_a_failure_shows_its_reason_its_failed_checks_and_the_apps_last_output():
    checks = [{"label": "builds", "passed": True}, {"label": "title", "passed": False, "detail": "got 'x'"}]
    shown = text(record_of("fail", runs=7, reason="it broke", checks=checks, app_output="EADDRINUSE\n"))
    assert "FAIL  page #5\n  and 2 more with the same reason\n  │ it broke\n  │ title: got 'x'\n" in shown
    assert "The app's last output:\n  │ EADDRINUSE\n" in shown
    assert "builds" not in shown


def test_a_cell_shows_its_interval_errors_cost_scores_and_pass_at_k():
    usage = Usage(input_tokens=1000, cost=0.5)
    record = record_of(
        in_turn("pass", "pass", "pass", "fail", "error"), runs=5, scores={"size": 12}, usage=usage, seconds=2
    )
    shown = text(record)
    assert "page  3/4  75%  30–95%  1 (60% if failed)  2s  5,000  $2.50  under 100%" in shown
    assert re.search(r"pass@\d 100% · pass\^\d \d+% · size 12", shown)
    assert (
        "failed: 3 passed, 1 failed, 1 error · pass rate 75% (30–95%) · 60% with errors as failures" in shown
    )


@pytest.mark.parametrize(("runs", "finding"), [(10, "; better"), (1, "; no clear difference")])
def test_a_lift_is_called_a_difference_only_when_its_interval_excludes_zero(runs, finding):
    record = record_of(lambda a: "fail" if a.cell.is_baseline else "pass", arms=("old", "new"), runs=runs)
    assert re.search(rf"new against old: \+100 points \(95%: \S+ to \+100\){finding}", text(record))
    assert code_for_run(record) == 0


def test_a_sweep_has_a_pooled_headline_and_lists_only_the_cells_that_need_a_look():
    shown = text(
        record_of(lambda a: "fail" if a.cell.case == "c7" else "pass", cases=[f"c{n}" for n in range(100)])
    )
    assert "page  100  99/100  99%" in shown
    assert "page [c7]  0/1" in shown
    assert "99 cells not shown" in shown


def test_regressions_are_listed_and_fail_the_run():
    lenient = {"runs": 10, "options": {"min_pass_rate": 0}}
    after = record_of("fail", **lenient)
    record = after.with_regressions(compare(record_of("pass", **lenient), after))
    assert "regressed  page  10/10  0/10" in text(record)
    assert "Over 1 cell: −100 points" in text(record)
    assert (code_for_run(after), code_for_run(record)) == (0, 1)
    assert "no earlier run to compare with" in text(after.with_regressions(compare(None, after)))


def test_a_question_shows_wins_ties_splits_the_unpaired_and_the_sign_test():
    tally = {"first_wins": 1, "second_wins": 9, "ties": 2, "splits": 1, "errors": 0, "unpaired": 3}
    sides = {"across": "environment", "first": "old", "second": "new", "within": None, "winner": "new"}
    asked = QuestionRecord(
        eval="page", text="Which?", model="m", p_value=0.0215, answers=[], **tally, **sides
    )
    shown = text(record_of("pass").model_copy(update={"questions": [asked]}))
    assert (
        "old won 1, new won 9, 2 ties, 1 split, 3 with no partner; new is preferred (sign test, p = 0.021)"
        in shown
    )


@pytest.mark.parametrize(
    ("regions", "ending"),
    [
        ([{"x": 1, "y": 2, "width": 3, "height": 4}], ": 3×4 at (1, 2)"),
        ([[1, 2]], ""),
        ({"v": 2}, ""),
        ("?", ""),
    ],
)
def test_a_changed_baseline_shows_its_counts_whether_or_not_its_regions_can_be_read(regions, ending):
    baseline = {"status": "changed", "changed_pixels": 1200, "changed_percent": 0.13, "regions": regions}
    shown = text(record_of("fail", captures=[{"name": "home", "url": "", "baseline": baseline}]))
    assert f'"home" differs from its baseline in 1,200 pixels (0.13%){ending}\n' in shown
    assert "Baselines: 0 matched, 1 changed, 0 new" in shown


def test_what_agents_and_pages_wrote_stays_text():
    wild = "[red]x[/] :smile: \x1b[2J\x1b]0;title\x07\x9b1m\u202e\x08\rRun passed\n::error::boo"
    checks = [{"label": wild, "passed": False, "detail": wild}]
    record = record_of("fail", reason=wild, app_output=wild, checks=checks, scores={wild: 1}, problems=[wild])
    lines = [*summary(record), *Progress(record).take(Line(type="log", attempt="1-1", text=wild))]
    shown = "\n".join(line.plain for line in lines)
    assert "[red]x[/] :smile:" in shown
    assert shown.replace("\n", "").isprintable()
    assert not re.search(r"^\s*(Run passed|::)", shown, re.MULTILINE)


@pytest.mark.parametrize(
    ("folder", "path"), [("attempts/a", "../../../x"), ("attempts/a", "/etc/x"), ("", "run.json")]
)
def test_a_record_cannot_send_a_download_outside_the_out_folder(folder, path):
    file = {"name": "x", "path": path, "media_type": "", "sha256": "", "size": 0}
    (attempt,) = record_of("pass", dir=folder, files=[file]).attempts
    with pytest.raises(EvalfarmError, match="outside the run's folder"):
        file_path(attempt, attempt.files[0])
