"""The wording of figures and names that only the terminal needs."""

from collections.abc import Mapping

from evalfarm.core import wording
from evalfarm.core.records.attempt import CellKey
from evalfarm.core.text import one_line
from evalfarm.usage import Usage


def size(length: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if length >= scale:
            return f"{length / scale:.1f} {unit}"
    return f"{length} B"


def difference(points: float | None, interval: tuple[float, float] | None) -> str:
    if points is None:
        return "nothing to compare"
    return f"{wording.points(points)} points (95%: {wording.points_span(interval)})"


def tally(counts: Mapping[str, int]) -> str:
    parts = [f"{counts['pass']:,} passed"]
    parts += [f"{counts['fail']:,} failed"] if counts["fail"] else []
    parts += [wording.counted(counts["error"], "error")] if counts["error"] else []
    parts += [f"{counts['cancelled']:,} cancelled"] if counts["cancelled"] else []
    return ", ".join(parts)


def spending(usage: Usage) -> str:
    """Empty where no model was used, so that the column goes."""
    return wording.cost(usage) if usage.cost or usage.unpriced_tokens else ""


def label(cell: CellKey) -> str:
    """As in `sign-in page [claude-code, web, empty form]`."""
    return title(cell.eval, cell.agent, named(cell.environment), cell.case)


def named(environment: str | None) -> str | None:
    """The environment of an eval that gave none goes without saying."""
    return None if environment == "default" else environment


def title(name: str, *parts: str | None) -> str:
    details = ", ".join(filter(None, parts))
    return one_line(f"{name} [{details}]" if details else name, 900)
