"""One try at an attempt, while it runs: what it has to work with, and what it has gathered."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, validate_call

from evalfarm.core import layout
from evalfarm.core.events import Line
from evalfarm.core.limits import MAX_LINE_LENGTH, MAX_LOG_LINES
from evalfarm.core.plan import Plan, PlannedAttempt
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import Check, VerdictRecord
from evalfarm.core.records.capture import CaptureRecord
from evalfarm.usage import Usage
from evalfarm_worker.clock import Clock
from evalfarm_worker.lease import Lease
from evalfarm_worker.resources import Resources
from evalfarm_worker.sandboxes import Sandbox
from evalfarm_worker.secrets import Redactor

Handler = Callable[..., Awaitable[Any]]

#: Checks the arguments that an eval's body gave to a handler.
eval_call = validate_call(config=ConfigDict(defer_build=True, allow_inf_nan=False))


class Try:
    #: The project's files. Set, like `sandbox`, before anything else uses the try.
    root: Path
    sandbox: Sandbox

    def __init__(self, resources: Resources, lease: Lease, plan: Plan, attempt: PlannedAttempt) -> None:
        self.resources = resources
        self.settings = resources.settings
        self.lease = lease
        self.plan = plan
        self.attempt = attempt
        self.cell = attempt.cell
        self.options = attempt.cell.eval.options
        self.run_id = lease.job.run
        self.id = lease.try_id
        self.dir = layout.try_dir(attempt, lease.try_id)
        self.started_at = datetime.now(UTC)
        self.clock = Clock()

        #: The values of the environment's secrets. `redact` also knows the agent's and the models'.
        self.secrets: dict[str, str] = {}
        self.redact = Redactor([])

        self.agent_version: str | None = None
        self.app_output: str | None = None
        self.phases: defaultdict[str, float] = defaultdict(float)
        self.scores: dict[str, float] = {}
        self.checks: list[Check] = []
        self.verdicts: list[VerdictRecord] = []
        self.captures: list[CaptureRecord] = []
        #: The screenshots, and the other files, that are in the store already.
        self.artifacts: list[Artifact] = []
        self.files: list[Artifact] = []
        #: Path to content and media type: files that go to the store when the try ends.
        self.attachments: dict[str, tuple[bytes, str]] = {}
        self.lines: list[str] = []

    def key(self, path: str) -> str:
        """The store's key for a file of this try."""
        return layout.file(self.run_id, self.dir, path)

    def attach(self, path: str, data: bytes, media_type: str) -> None:
        """Keeps a file, in place of any earlier one at that path. Its text must already be redacted."""
        self.attachments[path] = data, media_type

    def spend(self, usage: Usage) -> None:
        self.lease.spend(usage)

    def note(self, text: str) -> None:
        """A line of the farm's own in the run's output."""
        self.lease.emit(Line(type="note", attempt=self.attempt.id, text=self.excerpt(text)))

    def log(self, text: str) -> None:
        """A line of the eval's in the run's output, and in the attempt's log."""
        if len(self.lines) < MAX_LOG_LINES:
            self.lines.append(self.excerpt(text))
            self.lease.emit(Line(type="log", attempt=self.attempt.id, text=self.lines[-1]))
            if len(self.lines) == MAX_LOG_LINES:
                self.note(f"the eval has logged {MAX_LOG_LINES:,} lines; the rest are dropped")

    def excerpt(self, text: str) -> str:
        """Text that is fit for an event or a record: redacted first, then cut to its head and tail."""
        text = self.redact(text).encode(errors="replace").decode()
        half = MAX_LINE_LENGTH // 2
        return text if len(text) <= MAX_LINE_LENGTH else f"{text[:half]} […] {text[-half:]}"

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Adds the block's time to a phase: sandbox, setup, agent, commands, capture or judge."""
        began = time.monotonic()
        try:
            yield
        finally:
            self.phases[name] += time.monotonic() - began
