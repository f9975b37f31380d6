"""`hooks.on_fail`: the project's own function, called where the command was typed."""

import asyncio
import functools
import importlib
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.errors import UsageError
from evalfarm.loading import locate, summarize
from evalfarm_cli.export import file_path
from evalfarm_cli.output.screen import say, warn
from evalfarm_cli.project.cascade import resolve
from evalfarm_cli.project.collection import importing_from
from evalfarm_cli.project.config import Profile, Project

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


@dataclass(frozen=True)
class Screenshot:
    """A kept screenshot of an attempt that failed or had an error."""

    name: str
    attempt: AttemptRecord = field(repr=False)
    #: Relative to the run's folder, and so to `--out`.
    path: str
    #: None unless the file is on this machine.
    absolute_path: Path | None
    #: Gives the PNG, wherever it is.
    read: Callable[[], bytes] = field(repr=False)


@dataclass(frozen=True)
class Hook:
    function: Callable[[RunRecord, Sequence[Screenshot]], object]
    root: Path

    async def call(self, client: "Client", record: RunRecord, folder: Path | None) -> None:
        """`folder` is where the run's files are on this machine. A hook that raises changes no result."""
        loop = asyncio.get_running_loop()

        def read(path: str) -> bytes:
            return asyncio.run_coroutine_threadsafe(client.file(record.id, path), loop).result()

        screenshots = [
            Screenshot(shot.name, attempt, path, folder and folder / path, functools.partial(read, path))
            for attempt in record.attempts
            if attempt.outcome in ("fail", "error")
            for shot in attempt.artifacts
            if shot.kept and (path := file_path(attempt, shot))
        ]
        if screenshots and folder is None:
            say(
                "The screenshots are on the farm, so hooks.on_fail gets no absolute paths; "
                "it can call .read(), or --out fetches them.",
                "dim",
            )
        await asyncio.to_thread(self._run, record, screenshots)

    def _run(self, record: RunRecord, screenshots: Sequence[Screenshot]) -> None:
        try:
            with importing_from(self.root):
                if inspect.iscoroutine(result := self.function(record, screenshots)):
                    asyncio.run(result)
        except (Exception, SystemExit) as error:
            warn(f"hooks.on_fail failed at {locate(error, self.root) or 'its call'}: {summarize(error)}")


def load_hook(project: Project, profile: str | None) -> Hook | None:
    """Imports the hook before the run, since a mistake found after it would cost the alarm."""
    layers = project.layers(profile)
    if not (name := resolve(Profile, layers).hooks.on_fail):
        return None
    table = ("profiles", profile) if profile and "on_fail" in layers[-1].get("hooks", {}) else ()
    subject = f"{project.place((*table, 'hooks', 'on_fail'))}: hooks.on_fail"
    if not re.fullmatch(r"[^:/.\s][^:/\s]*:\w+", name):
        raise UsageError(f'{subject} names a module and a function, as in "evals.hooks:notify", not "{name}"')
    module, _, attribute = name.partition(":")
    try:
        with importing_from(project.root):
            function = getattr(importlib.import_module(module), attribute)
    except (Exception, SystemExit) as error:
        place = f"{where}: " if (where := locate(error, project.root)) else ""
        raise UsageError(f"{subject} cannot be loaded: {place}{summarize(error)}") from error
    try:
        inspect.signature(function).bind(None, None)
    except TypeError:
        raise UsageError(f"{subject} must be a function that takes (run, screenshots)") from None
    return Hook(function, project.root)


def hook_for(project: Project, run: RunRecord) -> Hook | None:
    """The hook for a run that was started earlier, if it is this project's."""
    if run.project != project.name:
        return None
    return load_hook(project, run.profile if run.profile in project.config.profiles else None)
