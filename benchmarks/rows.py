"""One measurement, and whether it meets its targets. It prints as a row of a Markdown table."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

Unit = Literal["s", "/s", "MB", "%", "×"]

HEADING = "| Work | evalfarm (range) | Peer | Ratio | Must | Goal |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    """With a peer, a target is the least ratio. Without one it is a limit on the median, in `unit`."""

    work: str
    samples: Sequence[float]
    peer: Sequence[float] = ()
    unit: Unit = "s"
    must: float | None = None
    goal: float | None = None

    @property
    def ratio(self) -> float:
        """How many times better than the peer."""
        ours, theirs = median(self.samples), median(self.peer)
        return ours / theirs if self.unit == "/s" else theirs / ours

    def meets(self, target: float) -> bool:
        if self.peer:
            return self.ratio >= target
        return median(self.samples) >= target if self.unit == "/s" else median(self.samples) <= target

    def __str__(self) -> str:
        ours = self._amount(median(self.samples))
        if len(self.samples) > 1:
            ours += f" ({self._amount(min(self.samples))} to {self._amount(max(self.samples))})"
        peer = [self._amount(median(self.peer)), f"{self.ratio:.3g}×"] if self.peer else ["", ""]
        return (
            f"| {' | '.join([self.work, ours, *peer, self._verdict(self.must), self._verdict(self.goal)])} |"
        )

    def _verdict(self, target: float | None) -> str:
        if target is None:
            return ""
        wanted = f"{target:.2g}×" if self.peer else self._amount(target)
        return f"{wanted}: {'holds' if self.meets(target) else '**missed**'}"

    def _amount(self, number: float) -> str:
        number, unit = (number * 1000, "ms") if self.unit == "s" and number < 1 else (number, self.unit)
        digits = f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
        return f"{digits} {unit}" if unit.isalpha() else digits + unit
