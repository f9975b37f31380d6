"""Approving a run: its shots as the baselines, or the run itself as the reference for later ones."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from evalfarm.core import layout
from evalfarm.core.api import Approval, Approved
from evalfarm.core.plan import Key
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.core.store import NotStored, Store
from evalfarm.core.wording import cell_name
from evalfarm.errors import UsageError
from evalfarm_scheduler.history import History
from evalfarm_scheduler.references import Series, references

_ATTEMPTS_NAMED = 5


@dataclass(frozen=True)
class _Shot:
    """A capture that was taken with `baseline=True`."""

    attempt: AttemptRecord
    artifact: Artifact
    matched: bool


async def approve(store: Store, history: History, record: RunRecord, approval: Approval) -> Approved:
    if await store.exists(layout.order(record.id)):
        raise UsageError(f"run {record.id} has not ended; wait for it, resume it or cancel it first")
    if approval.as_reference:
        return await _accept(history, record, approval)
    rivals: dict[tuple[Key, str], list[_Shot]] = defaultdict(list)
    for shot in _chosen(record, approval):
        rivals[shot.attempt.key, shot.artifact.name].append(shot)
    if not rivals:
        which = "such shot" if _narrows(approval) else "shot"
        return Approved(skipped=[f"run {record.id} has no {which} that was captured with baseline=True"])
    promoted, skipped, unchanged = [], [], 0
    for (cell, name), shots in rivals.items():
        label = f"{cell_name(shots[0].attempt)} / {name}"
        # A shot within the tolerances is promoted only on request, or the baseline would creep.
        if approval.attempt is None and all(shot.matched for shot in shots):
            unchanged += 1
        elif len(versions := _versions(shots)) > 1:
            skipped.append(f"{label}: its attempts disagree; choose one with --attempt {_either(versions)}")
        elif (png := await _read(store, record.id, shots)) is None:
            skipped.append(f'{label}: the shot is gone; run it again with history.artifacts = "all"')
        else:
            await store.put(layout.baseline(record.project, cell, name), png, "image/png")
            promoted.append(label)
    return Approved(promoted=promoted, skipped=skipped, unchanged=unchanged)


async def _accept(history: History, record: RunRecord, approval: Approval) -> Approved:
    if _narrows(approval):
        raise UsageError("--as-reference accepts a whole run; leave out -k, --attempt and --name")
    if record.status != "complete":
        raise UsageError(
            f"only a complete run can be the reference, and the status of {record.id} is {record.status}; "
            f"finish it with `evalfarm run --resume {record.id}`"
        )
    await history.save(record.model_copy(update={"reference": True}))
    series = Series.of(record.project, record.profile, record.filters)
    current = references(await history.summaries(record.project)).get(series)
    if current == record.id:
        return Approved(promoted=[f"run {record.id} as the reference: `previous` now names it"])
    return Approved(skipped=[f"run {record.id} is accepted, but `previous` names the later run {current}"])


def _narrows(approval: Approval) -> bool:
    return any(part is not None for part in (approval.keyword, approval.attempt, approval.name))


def _chosen(record: RunRecord, approval: Approval) -> Iterator[_Shot]:
    keyword = (approval.keyword or "").casefold()
    for attempt in record.attempts:
        if approval.attempt not in (None, attempt.id):
            continue
        compared = {capture.name: capture.baseline for capture in attempt.captures}
        for artifact in attempt.artifacts:
            names = (name.casefold() for name in (*attempt.key, artifact.name) if name is not None)
            baseline = compared.get(artifact.name)
            if baseline and approval.name in (None, artifact.name) and any(keyword in n for n in names):
                yield _Shot(attempt, artifact, baseline.status == "passed")


def _versions(shots: list[_Shot]) -> list[str]:
    """For each distinct picture, the id of the first attempt that took it."""
    first: dict[str, str] = {}
    for shot in shots:
        first.setdefault(shot.artifact.sha256, shot.attempt.id)
    return list(first.values())


def _either(attempts: list[str]) -> str:
    more = len(attempts) - _ATTEMPTS_NAMED
    return " or ".join(attempts[:_ATTEMPTS_NAMED]) + (f" (or one of {more:,} more)" if more > 0 else "")


async def _read(store: Store, run: str, copies: list[_Shot]) -> bytes | None:
    """The first copy that is still there, and whole."""
    for shot in copies:
        if shot.artifact.kept:
            try:
                png = await store.get(layout.file(run, shot.attempt.dir, shot.artifact.path))
            except NotStored:
                continue
            if hashlib.sha256(png).hexdigest() == shot.artifact.sha256:
                return png
    return None
