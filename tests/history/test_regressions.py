import random

import pytest

from evalfarm.agents.spec import AgentSpec
from evalfarm_scheduler.regressions import compare
from evalfarm_scheduler.statistics.alarm import look_for_falls
from tests.history import simulation
from tests.history.records import a_plan, a_run, an_eval

ALWAYS, NEVER = "p" * 10, "f" * 10


def sweep(*outcomes, **fields):
    cases = [str(n) for n in range(len(outcomes))]
    return a_run(a_plan(an_eval(runs=len(outcomes[0]), cases=cases, **fields)), *outcomes)


def changes(regressions):
    return [(cell.case, cell.change) for cell in regressions.cells]


def test_the_first_sweep_says_that_it_has_nothing_to_compare_with():
    regressions = compare(None, sweep(NEVER))
    assert (regressions.against, regressions.regressed) == (None, False)
    assert regressions.caveats() == ["There is no earlier run to compare with."]


def test_each_cell_is_reported_with_what_became_of_it_the_gravest_first():
    earlier = {"same": "1", "gone": "1", "edited": "1", "better": "1", "worse": "1"}
    later = {"same": "1", "new": "1", "edited": "2", "better": "1", "worse": "1"}
    regressions = compare(
        a_run(a_plan(an_eval(runs=10, cases=earlier)), ALWAYS, ALWAYS, ALWAYS, NEVER, ALWAYS),
        a_run(a_plan(an_eval(runs=10, cases=later)), "pppppppppf", NEVER, NEVER, ALWAYS, NEVER),
    )
    assert changes(regressions) == [
        ("worse", "regressed"),
        ("better", "improved"),
        ("edited", "edited"),
        ("new", "new"),
        ("gone", "gone"),
    ]
    worse = regressions.cells[0]
    assert (worse.before["pass"], worse.after["pass"], worse.p_value) == (10, 0, pytest.approx(3 / 184_756))
    assert (regressions.regressed, regressions.regressed_overall, regressions.compared) == (True, False, 3)
    assert regressions.difference == pytest.approx(-1 / 30)
    assert regressions.interval[0] < regressions.difference < 0 < regressions.interval[1]
    assert regressions.caveats() == []


def test_a_small_fall_everywhere_is_a_regression_of_the_run_and_of_no_cell():
    regressions = compare(sweep(*["ppppppppff"] * 50), sweep(*["pppppppfff"] * 50))
    assert (regressions.regressed, regressions.regressed_overall, regressions.cells) == (True, True, [])
    assert regressions.difference == pytest.approx(-0.1)
    assert regressions.interval[1] < 0


def test_an_edited_body_is_no_regression():
    regressions = compare(sweep(ALWAYS, source_hash="lax"), sweep(NEVER, source_hash="strict"))
    assert (regressions.regressed, regressions.difference) == (False, None)
    assert [(cell.change, cell.edits) for cell in regressions.cells] == [("edited", ["eval"])]
    assert regressions.caveats() == ["No cell could be compared with run 000000000001."]


@pytest.mark.parametrize(
    ("part", "earlier", "later"),
    [
        ("environment", {"environment_hashes": {"web": "1"}}, {"environment_hashes": {"web": "2"}}),
        ("agent", {"agents": [AgentSpec("a", model="big")]}, {"agents": [AgentSpec("a", model="small")]}),
        ("agent", *({"agents": ["a"], "agent_hashes": {"a": command}} for command in "12")),
        ("definitions", {"definitions_hash": "1"}, {"definitions_hash": "2"}),
        ("options", {}, {"options": {"timeout": 5}}),
    ],
)
def test_an_edit_to_what_is_under_test_is_named_and_excuses_nothing(part, earlier, later):
    regressions = compare(sweep(ALWAYS, ALWAYS, **earlier), sweep(NEVER, ALWAYS, **later))
    assert regressions.regressed
    assert [(c.change, c.edits) for c in regressions.cells] == [("regressed", [part]), ("edited", [part])]


def test_more_runs_tags_or_another_retention_are_no_edit():
    options = {"tags": ["ui"], "history": {"artifacts": "none"}, "min_pass_rate": 0.5}
    assert compare(sweep(ALWAYS), sweep(ALWAYS * 2, options=options)).cells == []


def test_too_few_attempts_is_said_and_the_collapsed_cells_are_still_listed():
    regressions = compare(sweep("pp", "pp", "pf"), sweep("ff", "pp", "ff"))
    assert (regressions.regressed, regressions.too_few_attempts) == (False, True)
    assert changes(regressions) == [("0", "collapsed")]
    assert "Too few attempts to tell in 3 cells; a cell needs 5 attempts" in regressions.caveats()[0]


@pytest.mark.parametrize(("cells", "needed"), [(1, 4), (5, 5), (20, 6), (50, 7), (200, 8), (1000, 9)])
def test_the_advised_number_of_attempts_is_the_least_that_catches_a_collapse(cells, needed):
    def collapse(runs):
        return compare(sweep(*["p" * runs] * cells), sweep("f" * runs, *["p" * runs] * (cells - 1)))

    short, enough = collapse(needed - 1), collapse(needed)
    assert (short.runs_needed, changes(short)) == (needed, [("0", "collapsed")])
    assert (enough.too_few_attempts, changes(enough)) == (False, [("0", "regressed")])


def test_cases_run_once_can_still_regress_together():
    before = sweep(*"p" * 100)
    assert not compare(before, sweep(*"f" * 5, *"p" * 95)).regressed
    assert compare(before, sweep(*"f" * 6, *"p" * 94)).regressed


def test_errors_are_no_regression_but_do_not_clear_a_run_either():
    regressions = compare(sweep(ALWAYS, ALWAYS), sweep("e" * 10, ALWAYS))
    assert (regressions.regressed, regressions.inconclusive, regressions.too_few_cells) == (False, True, 1)
    assert "Errors may hide a regression" in regressions.caveats()[-1]
    assert not compare(sweep(ALWAYS, ALWAYS), sweep("e" + "p" * 9, ALWAYS)).inconclusive


def test_a_baseline_arm_cannot_regress_a_run():
    plan = a_plan(an_eval(runs=10, arms=["plain", "docs"]))
    before = a_run(plan, ALWAYS, ALWAYS)
    regressions = compare(before, a_run(plan, NEVER, ALWAYS))
    assert (regressions.regressed, changes(regressions)) == (False, [(None, "collapsed")])
    assert compare(before, a_run(plan, ALWAYS, NEVER)).regressed


@pytest.mark.parametrize("suite", simulation.SUITES)
def test_false_alarms_are_rare_and_real_falls_are_caught(suite):
    assert simulation.alarm_rate(suite, "unchanged", 300) <= 0.05
    assert simulation.alarm_rate(suite, "one cell from always to never", 40) >= 0.9
    assert simulation.alarm_rate(suite, "10 points lower everywhere", 40) >= 0.9


@pytest.mark.parametrize("scenario", simulation.SCENARIOS)
def test_the_simulated_rule_is_the_one_that_runs_are_judged_by(scenario):
    strata = simulation.draw_sweep(random.Random(1), "all at 50%", scenario)
    before, after = (
        sweep(*("p" * s.passed + "f" * s.failed for s in side)) for side in zip(*strata, strict=True)
    )
    regressions, alarm = compare(before, after), look_for_falls(strata)
    assert regressions.regressed == alarm.raised == (scenario != "unchanged")
    assert regressions.p_value == alarm.overall
