"""How a run differs from an earlier one."""

from typing import Literal

from evalfarm.core.records.attempt import CellKey
from evalfarm.core.records.statistics import Counts, Interval
from evalfarm.core.values import Value
from evalfarm.core.wording import counted

#: `collapsed`: went from all passing to all failing, but cannot be called a regression.
Change = Literal["regressed", "collapsed", "improved", "edited", "new", "gone"]


class CellChange(CellKey):
    change: Change
    before: Counts | None
    after: Counts | None
    #: Of the one-sided Fisher test, after Holm's correction.
    p_value: float | None = None
    #: Which of its `eval`, `case`, `definitions`, `options`, `environment` and `agent` were edited since.
    edits: list[str] = []


class Regressions(Value):
    #: The earlier run; None when there was nothing to compare with.
    against: str | None
    #: A cell regressed, or the run did overall.
    regressed: bool = False
    regressed_overall: bool = False
    #: It did not regress, but would have with its errors counted as failures.
    inconclusive: bool = False
    #: How many cells were tested.
    compared: int = 0
    #: Of the pass rate over those cells, later minus earlier.
    difference: float | None = None
    interval: Interval | None = None
    #: Of the one-sided Cochran–Mantel–Haenszel test.
    p_value: float | None = None
    too_few_attempts: bool = False
    #: How many cells could fall from always to never without raising an alarm of their own.
    too_few_cells: int = 0
    #: The `runs` at which none could.
    runs_needed: int | None = None
    #: Only the cells with something to say, the gravest first.
    cells: list[CellChange] = []

    def caveats(self) -> list[str]:
        """What the comparison could not tell, as sentences."""
        if self.against is None:
            return ["There is no earlier run to compare with."]
        said = []
        if not self.compared:
            said.append(f"No cell could be compared with run {self.against}.")
        if self.too_few_attempts:
            said.append(
                f"Too few attempts to tell in {counted(self.too_few_cells, 'cell')}; "
                f"a cell needs {self.runs_needed} attempts that pass or fail, in both runs."
            )
        if self.inconclusive:
            said.append("Errors may hide a regression, so `previous` will pass over this run.")
        return said
