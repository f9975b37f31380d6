"""All that one attempt's page shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.capture import CaptureRecord
from evalfarm_scheduler.studio.views.evidence import Exhibit

_PHASES = ("sandbox", "setup", "agent", "commands", "capture", "judge")


class Phase(NamedTuple):
    name: str
    seconds: float
    #: As fractions of the bar.
    start: float
    width: float


@dataclass(frozen=True)
class Dossier:
    attempt: AttemptRecord
    exhibits: list[Exhibit]

    @cached_property
    def files(self) -> dict[str, Artifact]:
        return {file.path: file for file in (*self.attempt.artifacts, *self.attempt.files)}

    @cached_property
    def captures(self) -> dict[str, CaptureRecord]:
        return {capture.name: capture for capture in self.attempt.captures if not capture.failure}

    @property
    def phases(self) -> list[Phase]:
        """Calls can overlap, so the phases can add up to more than the attempt took."""
        spent = {**dict.fromkeys(_PHASES, 0.0), **self.attempt.phases}
        spent["other"] = self.attempt.seconds - sum(spent.values())
        spent = {name: seconds for name, seconds in spent.items() if seconds >= 0.001}
        total, start, phases = sum(spent.values()), 0.0, []
        for name, seconds in spent.items():
            phases.append(Phase(name, seconds, start, seconds / total))
            start += seconds / total
        return phases
