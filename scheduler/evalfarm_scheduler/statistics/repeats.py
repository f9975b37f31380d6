"""pass@k and pass^k: what to expect of k attempts, estimated without bias from a sample of k or more."""

from evalfarm_scheduler.statistics.sample import Sample

_REPORTED = frozenset((*range(1, 11), 20, 50, 100, 1000))


def pass_at_k(sample: Sample) -> dict[str, float]:
    """The chance that at least one of k attempts passes."""
    return {k: 1 - chance for k, chance in _all_drawn_from(sample.failed, sample.size).items()}


def pass_hat_k(sample: Sample) -> dict[str, float]:
    """The chance that all of k attempts pass."""
    return _all_drawn_from(sample.passed, sample.size)


def _all_drawn_from(some: int, size: int) -> dict[str, float]:
    """C(some, k) / C(size, k), as a running product that cannot overflow."""
    chances = {}
    chance = 1.0
    for k in range(1, size + 1):
        chance *= max(some - k + 1, 0) / (size - k + 1)
        if k in _REPORTED or k == size:
            chances[str(k)] = chance
    return chances
