"""The attempts that say something about a model: those that passed or failed."""

from typing import NamedTuple, Self

from evalfarm.core.records.statistics import Counts


class Sample(NamedTuple):
    passed: int
    failed: int

    @classmethod
    def of(cls, counts: Counts) -> Self:
        return cls(counts["pass"], counts["fail"])

    @classmethod
    def with_errors(cls, counts: Counts) -> Self:
        """Counts the errors as failures."""
        return cls(counts["pass"], counts["fail"] + counts["error"])

    @property
    def size(self) -> int:
        return self.passed + self.failed

    @property
    def rate(self) -> float:
        return self.passed / self.size


#: One case or cell, on the two sides of a comparison. Neither side is empty.
Stratum = tuple[Sample, Sample]
