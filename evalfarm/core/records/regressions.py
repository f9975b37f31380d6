"""How a run differs from an earlier one."""

from typing import Literal

from evalfarm.core.records.attempt import CellKey
from evalfarm.core.records.statistics import Counts, Interval
from evalfarm.core.values import Value


class CellChange(CellKey):
    #: `collapsed`: went from all passing to all failing, on too few attempts to call it a regression.
    change: Literal["regressed", "improved", "collapsed", "new", "gone", "edited"]
    before: Counts | None
    after: Counts | None
    p_value: float | None = None


class Regressions(Value):
    #: The earlier run; None when there was nothing to compare with.
    against: str | None
    #: A cell regressed, or the run did overall.
    regressed: bool = False
    regressed_overall: bool = False
    difference: float | None = None
    interval: Interval | None = None
    too_few_attempts: bool = False
    #: Only the cells with something to say.
    cells: list[CellChange] = []
