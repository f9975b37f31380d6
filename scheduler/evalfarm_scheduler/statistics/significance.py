"""Significance tests. Each gives a p-value."""

from collections.abc import Sequence
from math import erfc, exp, lgamma, log, sqrt

from evalfarm_scheduler.statistics.sample import Sample, Stratum


def fisher(before: Sample, after: Sample) -> float:
    """Fisher's exact test, one-sided: small where `after` passes less often."""
    passed = before.passed + after.passed
    tables = _log_choose(before.size + after.size, passed)
    as_low = range(max(passed - before.size, 0), after.passed + 1)
    chances = (
        exp(_log_choose(after.size, n) + _log_choose(before.size, passed - n) - tables) for n in as_low
    )
    # Rounded, so that a p-value that is exactly at a threshold does not fall to either side by accident.
    return min(float(f"{sum(chances):.10g}"), 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: p-values that hold for the whole family, in the order given."""
    corrected = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, p_values[index] * (len(p_values) - rank))
        corrected[index] = min(highest, 1.0)
    return corrected


def cochran_mantel_haenszel(strata: Sequence[Stratum]) -> float:
    """One-sided, with the continuity correction: small where the second sides pass less often."""
    shortfall = variance = 0.0
    for before, after in strata:
        size, passed = before.size + after.size, before.passed + after.passed
        shortfall += after.size * passed / size - after.passed
        variance += before.size * after.size * passed * (size - passed) / (size**2 * (size - 1))
    return erfc((shortfall - 0.5) / sqrt(2 * variance)) / 2 if variance else 1.0


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided."""
    games = wins + losses
    tail = sum(exp(_log_choose(games, n) - games * log(2)) for n in range(min(wins, losses) + 1))
    return min(2 * tail, 1.0)


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
