"""Runs one try at an attempt, from a fresh sandbox to its record."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

from evalfarm.core import outcomes
from evalfarm.core.errors import (
    Cancelled,
    CheckFailed,
    GuestMisbehaved,
    LimitExceeded,
    RouteDown,
    SandboxLost,
    SetupFailed,
    StoreDown,
    TimedOut,
)
from evalfarm.core.events import Started
from evalfarm.core.plan import find_attempt
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import LOG_PATH, AttemptRecord
from evalfarm.core.tasks import first_of
from evalfarm.durations import describe
from evalfarm.errors import EvalfarmError
from evalfarm_worker import metrics, secrets
from evalfarm_worker.bodies.body import run_body
from evalfarm_worker.bundles import Project
from evalfarm_worker.captures import Captures
from evalfarm_worker.commands import Commands
from evalfarm_worker.current_try import Try
from evalfarm_worker.judging import Judge
from evalfarm_worker.lease import Lease
from evalfarm_worker.resources import Resources
from evalfarm_worker.sandboxes import Sandbox, SandboxRequest
from evalfarm_worker.turns import Turns
from evalfarm_worker.workspace import Workspace

_log = logging.getLogger(__name__)


async def run_attempt(resources: Resources, lease: Lease, project: Project) -> AttemptRecord:
    this = Try(resources, lease, project.plan, find_attempt(project.cells, lease.job.id))
    this.root = project.root
    lease.emit(Started(attempt=this.attempt.id))
    ending: Exception | None = None
    try:
        await first_of(_run_in_sandbox(this), lease.interrupted())
    except Exception as error:
        ending = error
    try:
        await _store_attachments(this)
    except StoreDown as error:
        ending = ending if isinstance(ending, Cancelled) else error
    return _record(this, ending)


async def _run_in_sandbox(this: Try) -> None:
    environment, agent = this.cell.environment, this.cell.agent
    this.secrets = secrets.resolve(environment.secrets, this.settings)
    agent_secrets = secrets.resolve(agent.secrets if agent else (), this.settings)
    this.redact = secrets.Redactor([*this.secrets.values(), *agent_secrets.values()])

    request = SandboxRequest(this.id, this.run_id, environment, this.note, this.clock.paused)
    async with contextlib.AsyncExitStack() as stack:
        with this.phase("sandbox"):
            this.sandbox = await stack.enter_async_context(this.resources.sandboxes.start(request))
        metrics.SANDBOX_START.observe(this.phases["sandbox"])
        commands, workspace = Commands(this), Workspace(this)
        turns = Turns(this, commands, workspace)
        captures, judge = Captures(this, commands), Judge(this, turns, workspace)

        async def set_up() -> None:
            await workspace.fill()
            await commands.set_up()
            await turns.install()
            await workspace.snapshot()

        async def evaluate() -> None:
            calls = {**commands.calls, **workspace.calls, **turns.calls, **captures.calls, **judge.calls}
            await first_of(run_body(this, calls), _time_limit(this))
            if not all(check.passed for check in this.checks):
                raise CheckFailed("")

        async def gather_evidence() -> None:
            this.app_output = await commands.app_output()
            await turns.keep()

        try:
            with this.phase("setup"):
                await _watched(this.sandbox, set_up(), on_error=gather_evidence)
        except LimitExceeded as error:
            raise SetupFailed(f"during setup, {error}") from error
        await _watched(this.sandbox, evaluate(), on_error=gather_evidence)
        await _watched(this.sandbox, gather_evidence())


async def _watched(
    sandbox: Sandbox,
    work: Coroutine[Any, Any, None],
    on_error: Callable[[], Coroutine[Any, Any, None]] | None = None,
) -> None:
    """Does work in a sandbox. If the sandbox was lost or passed a limit, that is what went wrong."""
    try:
        await first_of(work, sandbox.lost())
    except Exception as error:
        if on_error and not isinstance(error, RouteDown | SandboxLost | LimitExceeded | GuestMisbehaved):
            await first_of(on_error(), sandbox.lost())
        await sandbox.verify()
        raise
    await sandbox.verify()


async def _time_limit(this: Try) -> NoReturn:
    await this.clock.reaches(this.options.timeout)
    raise TimedOut(f"the attempt's timeout of {describe(this.options.timeout)} ran out")


async def _store_attachments(this: Try) -> None:
    if this.lines:
        this.attach(LOG_PATH, "".join(f"{line}\n" for line in this.lines).encode(), "text/plain")

    async def store(path: str, data: bytes, media_type: str) -> Artifact:
        await this.resources.store.put(this.key(path), data, media_type)
        return Artifact.of(Path(path).stem, path, media_type, data)

    this.files += await asyncio.gather(*(store(path, *file) for path, file in this.attachments.items()))


def _record(this: Try, ending: Exception | None) -> AttemptRecord:
    for phase, seconds in this.phases.items():
        metrics.PHASE.labels(phase).observe(seconds)
    ruling = outcomes.rule(ending) if ending else None
    return AttemptRecord.of(
        this.attempt,
        outcome=ruling.outcome if ruling else "pass",
        cause=ruling.cause if ruling else None,
        reason=this.excerpt(_reason(this, ending)) if ending else None,
        app_output=this.excerpt(this.app_output) if ending and this.app_output else None,
        dir=this.dir,
        started_at=this.started_at,
        seconds=round((datetime.now(UTC) - this.started_at).total_seconds(), 3),
        phases={phase: round(seconds, 3) for phase, seconds in this.phases.items()},
        agent_version=this.agent_version,
        usage=this.lease.spent,
        scores=this.scores,
        checks=this.checks,
        artifacts=this.artifacts,
        files=this.files,
        captures=this.captures,
        verdicts=this.verdicts,
    )


def _reason(this: Try, ending: Exception) -> str:
    if not isinstance(ending, EvalfarmError):
        _log.error("attempt %s of run %s met a bug", this.attempt.id, this.run_id, exc_info=ending)
        return f"evalfarm met an error of its own, which the worker's log shows: {ending!r}"
    if not isinstance(ending, CheckFailed):
        return str(ending)
    failed = (check for check in this.checks if not check.passed)
    return "\n".join(f"{check.label}: {check.detail}" if check.detail else check.label for check in failed)
