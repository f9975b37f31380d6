"""Pass rates: cells, pools and lifts."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from evalfarm.core.records.statistics import CellRecord, Comparison, PoolRecord, Rate
from evalfarm.core.text import one_line
from evalfarm.core.wording import counted, passed, percent, span
from evalfarm.durations import describe
from evalfarm_cli.output.figures import difference, label, named, spending, title
from evalfarm_cli.output.screen import styled
from evalfarm_cli.output.tables import columns

_MOST_CELLS = 50
_RATE_HEADER = ("passed", "rate", "95%", "errors", "time", "tokens", "cost")


def cell_table(cells: Sequence[CellRecord]) -> Iterator[Text]:
    """Of very many cells, it shows those that need a look."""
    shown = list(cells)
    if len(cells) > _MOST_CELLS:
        troubled = (cell for cell in cells if cell.counts["fail"] or cell.counts["error"])
        shown = sorted(troubled, key=lambda cell: not cell.under_minimum)[:_MOST_CELLS]
    if shown:
        rows = [[label(cell), *_figures(cell), _remark(cell)] for cell in shown]
        notes = [" · ".join([*_over_k(cell), *_scores(cell)]) for cell in shown]
        yield Text()
        yield from columns(("cell", *_RATE_HEADER, ""), rows, notes)
    if len(shown) < len(cells):
        yield styled(
            f"{counted(len(cells) - len(shown), 'cell')} not shown; --json and --out have them all.", "dim"
        )


def pool_table(pools: Sequence[PoolRecord]) -> Iterator[Text]:
    if pooled := [pool for pool in pools if pool.cases > 1]:
        rows = [[title(p.eval, p.agent, named(p.environment)), f"{p.cases:,}", *_figures(p)] for p in pooled]
        yield Text()
        yield from columns(
            ("over all cases", "cases", *_RATE_HEADER), rows, [" · ".join(_scores(p)) for p in pooled]
        )


def lifts(comparisons: Sequence[Comparison]) -> Iterator[Text]:
    if comparisons:
        yield styled("\nLift", "bold")
    for lift in comparisons:
        sides = one_line(f"{lift.variant} against {lift.baseline}", 420)
        paired = f", paired over {counted(lift.cases, 'case')}" if lift.cases else ""
        yield Text.assemble(
            f"  {title(lift.eval, named(lift.within))}: {sides}: "
            f"{difference(lift.lift, lift.interval)}{paired}",
            _finding(lift),
        )


def _finding(lift: Comparison) -> Text:
    if lift.lift is None:
        return Text()
    if not lift.different:
        return Text("; no clear difference", "dim")
    return Text("; better", "green") if lift.lift > 0 else Text("; worse", "red")


def _figures(rate: Rate) -> list[Text | str]:
    errors = rate.counts["error"]
    return [
        passed(rate.counts),
        styled(percent(rate.pass_rate), "green" if rate.pass_rate == 1 else ""),
        styled(span(rate.interval), "dim"),
        styled(f"{errors:,} ({percent(rate.pass_rate_with_errors)} if failed)" if errors else "", "yellow"),
        describe(rate.mean_seconds) if rate.mean_seconds is not None else "",
        f"{rate.usage.tokens:,}" if rate.usage.tokens else "",
        spending(rate.usage),
    ]


def _scores(rate: Rate) -> list[str]:
    return [
        f"{one_line(name, 60)} {mean:{',.0f' if 1000 <= abs(mean) < 1e15 else '.4g'}}"
        for name, mean in rate.scores.items()
    ]


def _over_k(cell: CellRecord) -> list[str]:
    """At the largest k short of all the attempts, where an estimate is always 0 or 1."""
    scored = cell.counts["pass"] + cell.counts["fail"]
    usable = [k for k in map(int, cell.pass_at_k) if k > 1]
    if not usable:
        return []
    k = str(max([k for k in usable if k < scored] or usable))
    return [f"pass@{k} {percent(cell.pass_at_k[k])}", f"pass^{k} {percent(cell.pass_hat_k.get(k))}"]


def _remark(cell: CellRecord) -> Text:
    if cell.under_minimum:
        return styled(f"under {percent(cell.min_pass_rate)}", "red")
    return styled("baseline" if cell.is_baseline else "", "dim")
