"""The table of cells: a row for each eval, agent and environment, with its cases under it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from evalfarm.core.records.run import RunOutline
from evalfarm.core.records.statistics import CellRecord, Comparison, PoolRecord, Rate
from evalfarm_scheduler.studio.views.selection import Selection

#: A run with more cells shows the cases of the chosen row only.
_CELLS_AT_A_GLANCE = 24
_POOL = ("eval", "agent", "environment")


@dataclass(frozen=True)
class Row:
    pool: PoolRecord
    #: One, or all the pool's cases.
    cells: list[CellRecord]
    is_case: bool
    #: Over the baseline arm.
    lift: Comparison | None
    #: How each of `cells` changed since the run that this one was judged against.
    changes: Counter[str]

    @property
    def rate(self) -> Rate:
        return self.cells[0] if self.is_case else self.pool

    @property
    def name(self) -> str:
        if self.is_case:
            return self.cells[0].case or ""
        return " · ".join(filter(None, (self.pool.agent, self.pool.environment)))

    @property
    def under_minimum(self) -> int:
        return sum(cell.under_minimum for cell in self.cells)

    @property
    def filters(self) -> dict[str, str]:
        """Those that show this row's attempts."""
        return {
            "eval": self.pool.eval,
            "agent": self.pool.agent or "",
            "environment": self.pool.environment,
            "case": self.name if self.is_case else "",
        }

    def is_chosen(self, selection: Selection) -> bool:
        return all(getattr(selection, name) == value for name, value in self.filters.items())


def rows_of(record: RunOutline, selection: Selection, *, with_cases: bool = True) -> list[Row]:
    cells = defaultdict(list)
    for cell in record.cells:
        cells[cell.eval, cell.agent, cell.environment].append(cell)
    lifts = {(c.eval, c.within, c.variant): c for c in record.comparisons if c.across == "environment"}
    changed = {cell.key: cell.change for cell in record.regressions.cells} if record.regressions else {}

    def changes(own: list[CellRecord]) -> Counter[str]:
        return Counter(changed[cell.key] for cell in own if cell.key in changed)

    large = len(record.cells) > _CELLS_AT_A_GLANCE
    rows = []
    for pool in record.pools:
        if large and selection.eval not in ("", pool.eval):
            continue
        key = pool.eval, pool.agent, pool.environment
        rows.append(Row(pool, cells[key], False, lifts.get(key), changes(cells[key])))
        opened = all(
            getattr(selection, name) == (value or "") for name, value in zip(_POOL, key, strict=True)
        )
        if with_cases and pool.cases and (opened or not large):
            rows += (Row(pool, [cell], True, None, changes([cell])) for cell in cells[key])
    return rows
