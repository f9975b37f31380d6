"""How a run differs from an earlier one, cell by cell and overall."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

from evalfarm.core.plan import Key
from evalfarm.core.records.regressions import CellChange, Change, Regressions
from evalfarm.core.records.run import RunRecord
from evalfarm.core.records.statistics import CellRecord, Counts
from evalfarm_scheduler.fingerprints import YARDSTICK, edits
from evalfarm_scheduler.statistics.alarm import LEVEL, attempts_needed, can_tell, look_for_falls
from evalfarm_scheduler.statistics.intervals import difference
from evalfarm_scheduler.statistics.sample import Sample, Stratum

_GRAVEST_FIRST = get_args(Change)


def compare(before: RunRecord | None, after: RunRecord) -> Regressions:
    if before is None:
        return Regressions(against=None)
    earlier = {cell.key: cell for cell in before.cells}
    alike = [(earlier[cell.key], cell) for cell in after.cells if _like_for_like(earlier.get(cell.key), cell)]
    tested = _strata(alike, Sample.of)
    strata = list(tested.values())
    falls = look_for_falls(strata)
    rises = look_for_falls([(later, former) for former, later in strata])
    p_values = dict(zip(tested, zip(falls.cells, rises.cells, strict=True), strict=True))
    estimate, interval = difference(strata) if strata else (None, None)
    too_few = len(alike) - sum(can_tell(former.size, later.size, len(strata)) for former, later in strata)
    return Regressions(
        against=before.id,
        regressed=falls.raised,
        regressed_overall=falls.overall <= LEVEL,
        inconclusive=not falls.raised and after.counts["error"] > 0 and _errors_could_hide_a_fall(alike),
        compared=len(strata),
        difference=estimate,
        interval=interval,
        p_value=falls.overall if strata else None,
        too_few_attempts=too_few > 0,
        too_few_cells=too_few,
        runs_needed=attempts_needed(len(alike)) if too_few else None,
        cells=sorted(
            _changes(earlier, after.cells, p_values), key=lambda cell: _GRAVEST_FIRST.index(cell.change)
        ),
    )


def _like_for_like(before: CellRecord | None, after: CellRecord) -> bool:
    """A new agent or environment is what a sweep is there to test; a new yardstick is not."""
    return (
        before is not None
        and not after.is_baseline
        and YARDSTICK.isdisjoint(edits(before.fingerprint, after.fingerprint))
    )


def _strata(
    cells: Sequence[tuple[CellRecord, CellRecord]], later: Callable[[Counts], Sample]
) -> dict[Key, Stratum]:
    samples = ((after.key, Sample.of(before.counts), later(after.counts)) for before, after in cells)
    return {key: (before, after) for key, before, after in samples if before.size and after.size}


def _errors_could_hide_a_fall(cells: Sequence[tuple[CellRecord, CellRecord]]) -> bool:
    return look_for_falls(list(_strata(cells, Sample.with_errors).values())).raised


def _changes(
    earlier: Mapping[Key, CellRecord],
    later: Sequence[CellRecord],
    p_values: Mapping[Key, tuple[float, float]],
) -> Iterator[CellChange]:
    gone = dict(earlier)
    for after in later:
        before = gone.pop(after.key, None)
        if before is None:
            yield _change(after, "new", before=None, after=after.counts)
            continue
        edited = edits(before.fingerprint, after.fingerprint)
        fall, rise = p_values.get(after.key, (None, None))
        facts = {"before": before.counts, "after": after.counts, "edits": edited}
        if fall is not None and fall <= LEVEL:
            yield _change(after, "regressed", p_value=fall, **facts)
        elif rise is not None and rise <= LEVEL:
            yield _change(after, "improved", p_value=rise, **facts)
        elif (before.pass_rate, after.pass_rate) == (1, 0) and YARDSTICK.isdisjoint(edited):
            yield _change(after, "collapsed", p_value=fall, **facts)
        elif edited:
            yield _change(after, "edited", **facts)
    for before in gone.values():
        yield _change(before, "gone", before=before.counts, after=None)


def _change(cell: CellRecord, change: Change, **facts: object) -> CellChange:
    key = {"eval": cell.eval, "agent": cell.agent, "environment": cell.environment, "case": cell.case}
    return CellChange.model_validate({**key, "change": change, **facts})
