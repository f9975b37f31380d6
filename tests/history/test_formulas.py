import random
from itertools import combinations, product
from math import comb

import pytest
from scipy.stats import binomtest, fisher_exact
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evalfarm_scheduler.statistics.intervals import difference, wilson
from evalfarm_scheduler.statistics.repeats import pass_at_k, pass_hat_k
from evalfarm_scheduler.statistics.sample import Sample
from evalfarm_scheduler.statistics.significance import cochran_mantel_haenszel, fisher, holm, sign_test

SAMPLES = [
    Sample(*counts)
    for counts in [(1, 0), (0, 1), (3, 1), (10, 0), (0, 10), (5, 5), (56, 14), (1, 28), (480, 520)]
]
PASS, FAIL = Sample(1, 0), Sample(0, 1)


def draw(dice, rate, size):
    passed = sum(dice.random() < rate for _ in range(size))
    return Sample(passed, size - passed)


def test_wilson_agrees_with_statsmodels():
    for sample in SAMPLES:
        expected = proportion_confint(sample.passed, sample.size, method="wilson")
        assert wilson(sample.rate, sample.size) == pytest.approx(expected, abs=1e-12)


def test_wilson_reaches_zero_and_one_exactly():
    assert {(wilson(0, size)[0], wilson(1, size)[1]) for size in range(1, 200)} == {(0, 1)}


def test_newcombe_for_independent_samples_agrees_with_statsmodels():
    for first, second in product(SAMPLES, repeat=2):
        expected = confint_proportions_2indep(
            second.passed, second.size, first.passed, first.size, method="newcomb"
        )
        estimate, interval = difference([(first, second)])
        assert estimate == pytest.approx(second.rate - first.rate)
        assert interval == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("both", "second_only", "first_only", "neither", "published"),
    [  # Newcombe's method 10 for paired data, 1998
        (36, 12, 2, 0, (0.0569, 0.3404)),
        (20, 12, 2, 16, (0.0562, 0.3292)),
        (18, 12, 2, 18, (0.0562, 0.3290)),
        (36, 14, 0, 0, (0.1528, 0.4167)),
        (35, 14, 0, 1, (0.1461, 0.4175)),
        (18, 14, 0, 18, (0.1441, 0.3963)),
        (2, 97, 1, 0, (0.8721, 0.9854)),
        (2, 98, 0, 0, (0.9178, 0.9945)),
        (54, 0, 0, 0, (-0.0664, 0.0664)),
    ],
)
def test_cases_run_once_give_newcombes_published_paired_intervals(
    both, second_only, first_only, neither, published
):
    strata = [(PASS, PASS)] * both + [(FAIL, PASS)] * second_only
    strata += [(PASS, FAIL)] * first_only + [(FAIL, FAIL)] * neither
    assert difference(strata).interval == pytest.approx(published, abs=1e-4)


@pytest.mark.parametrize(("cases", "runs"), [(2, 20), (10, 4), (40, 2)])
def test_the_paired_interval_covers_the_truth_when_cases_are_run_several_times(cases, runs):
    dice = random.Random(cases)
    covered = 0
    for _ in range(600):
        rates = [dice.uniform(0, 0.85) for _ in range(cases)]
        strata = [(draw(dice, rate, runs), draw(dice, rate + 0.15, runs)) for rate in rates]
        low, high = difference(strata).interval
        covered += low <= 0.15 <= high
    assert 0.93 <= covered / 600 <= 0.99


def test_errors_that_thin_out_one_side_of_the_hard_cases_fake_no_difference():
    easy, hard = (Sample(10, 0), Sample(10, 0)), (Sample(0, 10), Sample(0, 1))
    assert difference([easy, hard] * 10).estimate == 0


def test_pass_at_k_and_pass_hat_k_are_the_means_over_all_draws():
    for passed, failed in product(range(5), repeat=2):
        attempts = [True] * passed + [False] * failed
        draws = {str(k): list(combinations(attempts, k)) for k in range(1, len(attempts) + 1)}
        for estimate, holds in ((pass_at_k, any), (pass_hat_k, all)):
            expected = {k: sum(map(holds, found)) / len(found) for k, found in draws.items()}
            assert estimate(Sample(passed, failed)) == pytest.approx(expected)


def test_a_huge_cell_reports_a_short_list_of_k():
    estimates = pass_at_k(Sample(100, 99_900))
    assert list(estimates) == [*map(str, range(1, 11)), "20", "50", "100", "1000", "100000"]
    assert estimates["1000"] == pytest.approx(1 - comb(99_900, 1000) / comb(100_000, 1000))


def test_fisher_agrees_with_scipy():
    huge = [(Sample(50_000, 50_000), Sample(49_500, 50_500))]
    for before, after in [*product(SAMPLES, repeat=2), *huge]:
        expected = fisher_exact([after, before], alternative="less").pvalue
        assert fisher(before, after) == pytest.approx(expected, rel=1e-6)


def test_holm_agrees_with_statsmodels():
    dice = random.Random(1)
    p_values = [dice.random() ** 6 for _ in range(50)] * 2
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_cochran_mantel_haenszel_is_one_tail_of_statsmodels():
    dice = random.Random(2)
    strata = [
        (draw(dice, 0.7, dice.randint(1, 12)), draw(dice, 0.55, dice.randint(1, 12))) for _ in range(30)
    ]
    two_sided = StratifiedTable([list(map(list, stratum)) for stratum in strata]).test_null_odds(True).pvalue
    assert cochran_mantel_haenszel(strata) == pytest.approx(two_sided / 2)
    assert cochran_mantel_haenszel([(after, before) for before, after in strata]) > 0.5
    assert cochran_mantel_haenszel([(PASS, PASS), (FAIL, FAIL)]) == 1


def test_the_sign_test_agrees_with_scipy():
    for wins, losses in [*SAMPLES, (25_300, 24_700)]:
        assert sign_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue, rel=1e-6)
