"""95% intervals for a pass rate, and for the difference between two."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from evalfarm.core.records.statistics import Interval
from evalfarm_scheduler.statistics.sample import Stratum

_Z = NormalDist().inv_cdf(0.975)


class Difference(NamedTuple):
    estimate: float
    interval: Interval


def wilson(rate: float, size: float) -> Interval:
    """Wilson's score interval."""
    pull = _Z**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    half = _Z * sqrt(rate * (1 - rate) / size + pull / (4 * size)) / (1 + pull)
    return centre - half if rate > 0 else 0.0, centre + half if rate < 1 else 1.0


def difference(strata: Sequence[Stratum]) -> Difference:
    """The second side's pass rate minus the first's, with Newcombe's interval.

    One stratum gives his interval for independent samples, and strata of one attempt a side give his
    interval for pairs. Larger strata enter the same table of pairs, averaged over every way to pair their
    attempts, with Mantel and Haenszel's weights.
    """
    if len(strata) == 1:
        [(first, second)] = strata
        return _newcombe(first.rate, first.size, second.rate, second.size, correlation=0)
    pairs = first_passes = second_passes = both_pass = 0.0
    for first, second in strata:
        weight = 2 * first.size * second.size / (first.size + second.size)
        pairs += weight
        first_passes += weight * first.rate
        second_passes += weight * second.rate
        both_pass += weight * first.rate * second.rate
    first_rate, second_rate = first_passes / pairs, second_passes / pairs
    covariance = both_pass / pairs - first_rate * second_rate
    if covariance > 0:  # Newcombe's continuity correction
        covariance = max(covariance - 1 / (2 * pairs), 0)
    spread = sqrt(first_rate * (1 - first_rate) * second_rate * (1 - second_rate))
    return _newcombe(first_rate, pairs, second_rate, pairs, covariance / spread if spread else 0)


def _newcombe(
    first: float, first_size: float, second: float, second_size: float, correlation: float
) -> Difference:
    def margin(one: float, other: float) -> float:
        return sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0))

    first_low, first_high = wilson(first, first_size)
    second_low, second_high = wilson(second, second_size)
    estimate = second - first
    low = estimate - margin(second - second_low, first_high - first)
    high = estimate + margin(second_high - second, first - first_low)
    return Difference(estimate, (max(low, -1.0), min(high, 1.0)))
