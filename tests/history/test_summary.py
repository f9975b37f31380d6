import pytest

from evalfarm.core.records.attempt import AbandonedTry
from evalfarm.core.records.run import RunRecord
from evalfarm.usage import Usage
from tests.history.records import a_plan, a_run, an_eval, attempts_of, record_of


def test_a_cell_has_its_rate_interval_and_estimates():
    [cell] = a_run(a_plan(an_eval(runs=4)), "pppf").cells
    assert cell.counts == {"pass": 3, "fail": 1, "error": 0, "cancelled": 0}
    assert (cell.pass_rate, cell.pass_rate_with_errors) == (0.75, None)
    assert cell.interval == pytest.approx((0.301, 0.954), abs=1e-3)
    assert cell.pass_at_k == pytest.approx({"1": 0.75, "2": 1, "3": 1, "4": 1})
    assert cell.pass_hat_k == pytest.approx({"1": 0.75, "2": 0.5, "3": 0.25, "4": 0})


def test_errors_and_cancellations_count_neither_for_nor_against():
    record = a_run(a_plan(an_eval(runs=4, cases="ab")), "ppec", "eeec")
    some, none = record.cells
    assert (some.pass_rate, some.pass_rate_with_errors, some.under_minimum) == (1, 2 / 3, False)
    assert (none.pass_rate, none.interval, none.pass_at_k, none.under_minimum) == (None, None, {}, False)
    assert (record.pass_rate, record.pass_rate_with_errors) == (1, 2 / 6)


def test_means_leave_out_errors_and_spending_leaves_out_nothing():
    def extras(attempt, outcome):
        lost = AbandonedTry(
            try_id="t0", cause="worker_lost", reason="", usage=Usage(input_tokens=1, cost=0.5)
        )
        return {
            "seconds": attempt.number * 10,
            "scores": {"size": attempt.number} | ({"speed": 7} if outcome == "pass" else {}),
            "usage": Usage(input_tokens=100, cost=1),
            "abandoned": [lost],
        }

    plan = a_plan(an_eval(runs=3))
    record = record_of(plan, attempts_of(plan, ["pfe"], extras))
    for rate in (record, *record.cells, *record.pools):
        assert (rate.scores, rate.mean_seconds) == ({"size": 1.5, "speed": 7}, 15)
        assert rate.usage == Usage(input_tokens=303, cost=4.5)


def test_the_largest_scores_still_have_a_mean():
    plan = a_plan(an_eval(runs=3))
    largest = 1.7976931348623157e308
    record = record_of(plan, attempts_of(plan, ["ppp"], lambda *_: {"scores": {"size": largest}}))
    assert record.scores == {"size": largest}


@pytest.mark.parametrize(
    ("minimum", "compared", "applied", "under"),
    [(None, False, 1, True), (None, True, None, False), (0.7, False, 0.7, False), (0.8, True, 0.8, True)],
)
def test_only_the_default_minimum_is_lifted_in_a_compared_run(minimum, compared, applied, under):
    plan = a_plan(an_eval(runs=10, options={"min_pass_rate": minimum}))
    [cell] = a_run(plan, "pppppppfff", compared=compared).cells
    assert (cell.min_pass_rate, cell.under_minimum) == (applied, under)


def test_only_variants_can_fail_a_run():
    plan = a_plan(an_eval(arms=["plain", "docs"], options={"min_pass_rate": 0.5}))
    assert [cell.under_minimum for cell in a_run(plan, "f", "f").cells] == [False, True]


def test_a_lift_is_a_difference_only_when_its_interval_excludes_zero():
    plan = a_plan(an_eval(runs=4, arms=["plain", "hints", "docs", "broken"]))
    hints, docs, broken = a_run(plan, "ffff", "ppff", "pppp", "eeee").comparisons
    assert (hints.baseline, hints.variant, hints.lift, hints.different) == ("plain", "hints", 0.5, False)
    assert hints.interval[0] < 0 < docs.interval[0]
    assert (docs.variant, docs.lift, docs.different) == ("docs", 1, True)
    assert (broken.lift, broken.interval, broken.different) == (None, None, False)


def test_a_worse_variant_is_a_difference_too():
    [comparison] = a_run(a_plan(an_eval(runs=4, arms="ab")), "pppp", "ffff").comparisons
    assert (comparison.lift, comparison.different) == (-1, True)


def test_a_hundred_cases_run_once_get_a_headline_that_is_paired_by_case():
    plan = a_plan(an_eval(agents=["old", "new"], cases=[f"case {n}" for n in range(100)]))
    record = a_run(plan, *"pp" * 45, *"fp" * 10, *"ff" * 45)
    assert [(p.agent, p.cases, p.pass_rate) for p in record.pools] == [("old", 100, 0.45), ("new", 100, 0.55)]
    [paired] = record.comparisons
    assert (paired.across, paired.baseline, paired.variant) == ("agent", "old", "new")
    assert (paired.within, paired.cases, paired.different) == ("web", 100, True)
    assert paired.lift == pytest.approx(0.1)

    same_totals = a_run(plan, *"pf" * 45, *"fp" * 55)
    assert not same_totals.comparisons[0].different


def test_a_case_with_an_error_on_one_side_is_left_out_of_both():
    [comparison] = a_run(a_plan(an_eval(arms="ab", cases="xyz")), *"pp", *"pp", *"fe").comparisons
    assert (comparison.cases, comparison.lift) == (2, 0)


def test_arms_are_compared_within_each_agent_and_agents_within_each_arm():
    record = a_run(a_plan(an_eval(arms="ab", agents="xy")), *"fp", *"pp")
    assert [(c.across, c.within, c.baseline, c.variant, c.lift) for c in record.comparisons] == [
        ("environment", "x", "a", "b", 1),
        ("environment", "y", "a", "b", 0),
        ("agent", "a", "x", "y", 1),
        ("agent", "b", "x", "y", 0),
    ]


@pytest.mark.parametrize(("agents", "comparisons"), [(3, 3), (8, 28), (9, 8), (500, 499)])
def test_a_crowd_of_agents_is_compared_with_the_first_only(agents, comparisons):
    plan = a_plan(an_eval(agents=[f"agent {n}" for n in range(agents)]))
    assert len(a_run(plan, *"p" * agents).comparisons) == comparisons


def test_a_run_that_has_just_begun_lists_every_cell():
    record = a_run(a_plan(an_eval(runs=2, arms="ab")), "", "", status="running")
    assert (record.planned, record.pass_rate, len(record.cells)) == (4, None, 2)
    assert RunRecord.model_validate_json(record.model_dump_json()) == record
