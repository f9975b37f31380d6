"""The rule that tells a regression from noise.

The per-cell tests and the overall test each get half of a 5% chance of a false alarm in a sweep.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

from evalfarm_scheduler.statistics.sample import Sample, Stratum
from evalfarm_scheduler.statistics.significance import cochran_mantel_haenszel, fisher, holm

LEVEL = 0.025


@dataclass(frozen=True)
class Alarm:
    #: Each cell's p-value for a fall, corrected for the number of cells.
    cells: list[float]
    overall: float

    @property
    def raised(self) -> bool:
        return min([self.overall, *self.cells]) <= LEVEL


def look_for_falls(strata: Sequence[Stratum]) -> Alarm:
    test = cache(fisher)  # most cells of a sweep have the same counts as some other
    return Alarm(holm([test(*stratum) for stratum in strata]), cochran_mantel_haenszel(strata))


def can_tell(before: int, after: int, cells: int) -> bool:
    """Whether, on so many attempts, one cell's fall from always to never raises the alarm."""
    return fisher(Sample(before, 0), Sample(0, after)) * cells <= LEVEL


def attempts_needed(cells: int) -> int:
    return next(attempts for attempts in count(1) if can_tell(attempts, attempts, cells))
