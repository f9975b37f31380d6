"""A run as its events have told it so far."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from evalfarm.core.events import Event, Finished, Line, Retried, Snapshot, Started
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.core.text import clean, one_line
from evalfarm.durations import describe
from evalfarm.usage import Usage
from evalfarm_cli.output.figures import label
from evalfarm_cli.output.screen import OUTCOME_STYLES


@dataclass
class Running:
    name: str
    since: float


class Progress:
    def __init__(self, record: RunRecord) -> None:
        self.planned = record.planned
        self.running: dict[str, Running] = {}
        self.counts: Counter[str] = Counter()
        self.usage = Usage()
        self._cells = record.cells
        self._finished: dict[str, tuple[str, str]] = {}
        # What a resumed run keeps is counted from the start, and a snapshot does not announce it again.
        for attempt in record.attempts if record.round > 1 and record.status == "running" else ():
            self._count(attempt)
        self._unannounced = set(self._finished)

    def take(self, event: Event) -> Iterator[Text]:
        """Takes an event in, and gives the lines that it adds to the output."""
        match event:
            case Started(attempt=attempt) if attempt not in self._finished:
                self.running[attempt] = Running(self.name(attempt), time.monotonic())
            case Line(attempt=attempt):
                source = f"      {self.name(attempt)} │ " if attempt else "      farm │ "
                for line in clean(event.text).removesuffix("\n").split("\n"):
                    yield Text.assemble((source, "dim"), (line, "dim" if event.type == "note" else ""))
            case Retried(attempt=attempt):
                self.running.pop(attempt, None)
                yield Text.assemble(("retry ", "yellow"), f"{self.name(attempt)}: {one_line(event.reason)}")
            case Finished(record=record):
                yield from self._finish(record, announce=record.id in self._unannounced)
            case Snapshot(attempts=records):
                for record in records:
                    yield from self._finish(record)

    def name(self, attempt_id: str) -> str:
        position, _, number = attempt_id.partition("-")
        if not position.isdecimal() or not 0 < int(position) <= len(self._cells):
            return one_line(attempt_id)
        return f"{label(self._cells[int(position) - 1])} #{one_line(number)}"

    def _finish(self, attempt: AttemptRecord, announce: bool = False) -> Iterator[Text]:
        self.running.pop(attempt.id, None)
        if self._count(attempt) or announce:
            self._unannounced.discard(attempt.id)
            word = "stop" if attempt.outcome == "cancelled" else attempt.outcome
            reason = one_line((attempt.reason or "").strip().partition("\n")[0], 160)
            yield Text.assemble(
                (f"{word:6}", OUTCOME_STYLES[attempt.outcome]),
                f"{label(attempt)} #{attempt.number}",
                (f" ({describe(attempt.seconds)})", "dim"),
                f": {reason}" if reason else "",
            )

    def _count(self, attempt: AttemptRecord) -> bool:
        """False for an attempt that has been counted with this very result."""
        earlier = self._finished.get(attempt.id)
        if earlier == (attempt.outcome, attempt.dir):
            return False
        if earlier:
            self.counts[earlier[0]] -= 1
        self._finished[attempt.id] = (attempt.outcome, attempt.dir)
        self.counts[attempt.outcome] += 1
        self.usage += attempt.spent
        return True
