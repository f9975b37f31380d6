"""Which run `previous` names."""

from collections.abc import Sequence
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


def references(newest_first: Sequence[RunSummary]) -> dict[Series, str]:
    """Each series' latest complete run that had no regression, or that a person accepted.

    Once a run has regressed against the reference, only one that was compared with it too can show a mend.
    """
    found: dict[Series, str] = {}
    red: set[Series] = set()
    for run in reversed(newest_first):
        series = Series.of(run.project, run.profile, run.filters)
        is_tested = series in found and run.against == found[series]
        is_sound = run.pass_rate is not None and not run.regressed and not run.inconclusive
        if run.status != "complete":
            continue
        if run.reference or (is_sound and (is_tested or series not in red)):
            found[series] = run.id
            red.discard(series)
        elif run.regressed and is_tested:
            red.add(series)
    return found
