"""The shots that differ from their baselines, or have none."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic

from pydantic import TypeAdapter, ValidationError

from evalfarm.core import layout
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AnyAttempt, AttemptRecord
from evalfarm.core.records.capture import BaselineRecord, CaptureRecord
from evalfarm.core.records.run import RunOutline
from evalfarm.core.store import Stored
from evalfarm.core.values import Value

_MOST_REGIONS = 200


class Region(Value):
    x: float
    y: float
    width: float
    height: float


_REGIONS = TypeAdapter(list[Region], config={"defer_build": True})


@dataclass
class Candidate(Generic[AnyAttempt]):
    """One picture, with every attempt of its cell that took exactly this one."""

    attempts: list[AnyAttempt]
    shot: Artifact
    capture: CaptureRecord
    baseline: BaselineRecord
    #: How many different pictures the cell's attempts took under this name.
    versions: int = 1

    @property
    def attempt(self) -> AnyAttempt:
        return self.attempts[0]

    def baseline_key(self, project: str) -> str:
        return layout.baseline(project, self.attempt.key, self.shot.name)

    def file(self: "Candidate[AttemptRecord]", path: str | None) -> Artifact | None:
        return next((file for file in self.attempt.files if file.path == path), None)

    @property
    def regions(self) -> list[Region]:
        """They are opaque to the API's contract, so a form that is not known gives none."""
        try:
            return _REGIONS.validate_python(self.baseline.regions)[:_MOST_REGIONS]
        except ValidationError:
            return []


def candidates_of(attempts: Iterable[AnyAttempt]) -> list[Candidate[AnyAttempt]]:
    found: dict[tuple[object, str, str], Candidate[AnyAttempt]] = {}
    for attempt in attempts:
        for capture in attempt.captures:
            if not capture.baseline:
                continue
            for shot in (shot for shot in attempt.artifacts if shot.name == capture.name):
                key = attempt.key, shot.name, shot.sha256
                found.setdefault(key, Candidate([], shot, capture, capture.baseline)).attempts.append(attempt)
    versions = Counter(key[:2] for key in found)
    for (cell, name, _), candidate in found.items():
        candidate.versions = versions[cell, name]
    return [candidate for candidate in found.values() if candidate.baseline.status != "passed"]


def count_waiting(
    record: RunOutline, candidates: Iterable[Candidate[AnyAttempt]], baselines: Iterable[Stored]
) -> int:
    """Approving one of a cell's pictures settles its rivals too.

    A baseline of a picture's size, written since the run began, is taken for that picture, so none is read.
    """
    began = record.created_at.timestamp()
    approved = {(stored.key, stored.size) for stored in baselines if stored.modified >= began}
    shots = [(candidate.baseline_key(record.project), candidate.shot.size) for candidate in candidates]
    settled = {key for key, _ in approved.intersection(shots)}
    return sum(key not in settled for key, _ in shots)
