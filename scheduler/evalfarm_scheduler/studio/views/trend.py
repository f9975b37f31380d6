"""An eval's pass rate and cost over its runs, as points on a plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evalfarm.core.records.run import RunSummary
from evalfarm.core.records.statistics import PoolRecord


@dataclass(frozen=True)
class Point:
    run: RunSummary
    pool: PoolRecord
    #: From 0 at the left to 1 at the right.
    x: float

    @property
    def cost(self) -> float | None:
        """Per attempt, so that runs of different sizes can be compared."""
        attempts = sum(self.pool.counts.values()) - self.pool.counts["cancelled"]
        return self.pool.usage.cost / attempts if attempts else None


@dataclass(frozen=True)
class Trend:
    #: Oldest first.
    runs: list[RunSummary]
    #: By agent and environment.
    series: dict[tuple[str | None, str], list[Point]]

    @property
    def cost_ceiling(self) -> float:
        """A round number at the top of every cost plot; 0 if nothing cost anything."""
        most = max((point.cost or 0 for points in self.series.values() for point in points), default=0)
        if most <= 0:
            return 0
        unit = 10.0 ** math.floor(math.log10(most))
        return next(step * unit for step in (1, 2, 4, 6, 8, 10, 20) if step * unit >= most)


def trend_of(summaries: Sequence[RunSummary], name: str) -> Trend:
    """`summaries` are newest first, with their pools."""
    runs = [run for run in reversed(summaries) if any(pool.eval == name for pool in run.pools)]
    series: dict[tuple[str | None, str], list[Point]] = {}
    for position, run in enumerate(runs):
        for pool in run.pools:
            if pool.eval == name:
                point = Point(run, pool, (position + 0.5) / len(runs))
                series.setdefault((pool.agent, pool.environment), []).append(point)
    return Trend(runs, series)
