"""Figures and names, worded alike in the terminal, the studio and the reports."""

from evalfarm.core.records.attempt import CellKey
from evalfarm.core.records.statistics import Counts, Interval
from evalfarm.usage import Usage

NOTHING = "–"


def percent(rate: float | None) -> str:
    """Rounding never turns a rate into 0% or 100%."""
    if rate is None:
        return NOTHING
    return "<1%" if 0 < rate < 0.01 else ">99%" if 0.99 < rate < 1 else f"{rate:.0%}"


def span(interval: Interval | None) -> str:
    """A rate's interval: "30–95%"."""
    return f"{interval[0] * 100:.0f}–{interval[1]:.0%}" if interval else NOTHING


def points(difference: float | None) -> str:
    """A difference of two rates, in percentage points: "+25"."""
    if difference is None:
        return NOTHING
    rounded = round(difference * 100)
    return f"{rounded:+}".replace("-", "−") if rounded else "0"


def points_span(interval: Interval | None) -> str:
    return f"{points(interval[0])} to {points(interval[1])}" if interval else NOTHING


def passed(counts: Counts | None) -> str:
    """Of the attempts that passed or failed: "3/4"."""
    return f"{counts['pass']:,}/{counts['pass'] + counts['fail']:,}" if counts else NOTHING


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${max(amount, 0.0001):.4f}"


def cost(usage: Usage) -> str:
    """A plus sign marks a cost that leaves out tokens with no known price."""
    if not usage.cost:
        return "unpriced" if usage.unpriced_tokens else NOTHING
    return dollars(usage.cost) + "+" * bool(usage.unpriced_tokens)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cell_name(cell: CellKey) -> str:
    return " / ".join(part for part in cell.key if part is not None)
