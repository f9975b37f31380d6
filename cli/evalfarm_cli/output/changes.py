"""How a run differs from an earlier one."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from evalfarm.core.records.regressions import CellChange, Regressions
from evalfarm.core.wording import counted, passed
from evalfarm_cli.output.figures import difference, label
from evalfarm_cli.output.screen import styled
from evalfarm_cli.output.tables import columns

_MOST_OF_A_KIND = 50
_STYLES = {"regressed": "red", "collapsed": "yellow", "improved": "green"}


def changes(regressions: Regressions) -> Iterator[Text]:
    if regressions.against:
        finding = ("regressed", "bold red") if regressions.regressed else ("no regression", "green")
        yield Text.assemble(styled(f"Against run {regressions.against}: ", "bold"), finding)
    if regressions.compared:
        overall = difference(regressions.difference, regressions.interval)
        fell = ", a regression" if regressions.regressed_overall else ""
        yield styled(f"  Over {counted(regressions.compared, 'cell')}: {overall}{fell}")
    seen: Counter[str] = Counter()
    rows: list[list[Text | str]] = []
    for cell in regressions.cells:
        seen[cell.change] += 1
        if seen[cell.change] <= _MOST_OF_A_KIND:
            change = styled(cell.change, _STYLES.get(cell.change, "dim"))
            rows.append([change, label(cell), passed(cell.before), passed(cell.after), _remark(cell)])
    for line in columns(("change", "cell", "before", "after", ""), rows) if rows else ():
        yield Text.assemble("  ", line)
    for kind, number in seen.items():
        if number > _MOST_OF_A_KIND:
            yield styled(f"  and {number - _MOST_OF_A_KIND:,} more {kind}; --json has them all", "dim")
    for caveat in regressions.caveats():
        yield styled(f"  {caveat}" if regressions.against else caveat)


def _remark(cell: CellChange) -> str:
    if cell.edits:
        return f"edited: {', '.join(cell.edits)}"
    if cell.change == "collapsed":
        return "from all passing to all failing"
    return "" if cell.p_value is None else f"p = {cell.p_value:.2g}"
