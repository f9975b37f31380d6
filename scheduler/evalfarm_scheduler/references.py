"""Which run `previous` names."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from evalfarm.core.plan import Filters, Plan
from evalfarm.core.records.run import RunSummary


class Series(NamedTuple):
    """What runs share that can stand as each other's `previous`."""

    project: str
    profile: str | None
    filters: tuple[frozenset[str], ...]

    @classmethod
    def of(cls, project: str, profile: str | None, filters: Filters) -> Self:
        return cls(project, profile, tuple(map(frozenset, (filters.paths, filters.keywords, filters.tags))))


def series_named(against: str, run: Plan | RunSummary) -> Series | None:
    """What `previous` or `previous:PROFILE` means for a run. Anything else names a run, and gives None."""
    word, colon, profile = against.partition(":")
    if word != "previous":
        return None
    return Series.of(run.project, (profile or None) if colon else run.profile, run.filters)


def references(newest_first: Iterable[RunSummary]) -> dict[Series, str]:
    """Each series' latest complete run that had no regression, or that a person accepted."""
    found: dict[Series, str] = {}
    for run in newest_first:
        sound = run.pass_rate is not None and not run.regressed and not run.inconclusive
        if run.status == "complete" and (sound or run.reference):
            found.setdefault(Series.of(run.project, run.profile, run.filters), run.id)
    return found
