"""Tables, as lines of text."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat

from rich.text import Text

from evalfarm_cli.output.screen import console, styled

_GAP = "  "


def columns(
    header: Sequence[str], rows: Sequence[Sequence[Text | str]], notes: Sequence[str] = ()
) -> Iterator[Text]:
    """Leaves out the columns that are empty throughout. Each of `notes` goes under its row.

    In a terminal that is too narrow, the first column gets lines of its own.
    """
    cells = [[cell if isinstance(cell, Text) else styled(cell) for cell in row] for row in rows]
    used = [index for index in range(len(header)) if any(row[index].plain for row in cells)]
    table = [[row[index] for index in used] for row in ([styled(name, "dim") for name in header], *cells)]
    widths = [max(cell.cell_len for cell in column) for column in zip(*table, strict=True)]
    is_narrow = console().is_interactive and sum(widths) + len(_GAP) * (len(widths) - 1) > console().width
    for row, note in zip(table, chain([""], notes, repeat("")), strict=False):
        if is_narrow:
            yield row[0]
            yield Text.assemble(_GAP, _aligned(row[1:], widths[1:]))
        else:
            yield _aligned(row, widths)
        if note:
            yield styled(f"{_GAP}{note}", "dim")


def _aligned(row: Sequence[Text], widths: Sequence[int]) -> Text:
    padded = (
        Text.assemble(cell, " " * (width - cell.cell_len)) for cell, width in zip(row, widths, strict=True)
    )
    line = Text(_GAP).join(padded)
    line.rstrip()
    return line
