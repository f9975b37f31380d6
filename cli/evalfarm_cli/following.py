"""Follows a run to its end, and cancels it if the command is interrupted."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import NoReturn

from evalfarm.core.records.run import RunRecord
from evalfarm.core.tasks import first_of
from evalfarm.errors import EvalfarmError, UsageError
from evalfarm_cli.client.calls import Client
from evalfarm_cli.client.stream import read_events
from evalfarm_cli.errors import FarmAway, FarmUnusable
from evalfarm_cli.interrupts import leave
from evalfarm_cli.output.display import display
from evalfarm_cli.output.figures import tally
from evalfarm_cli.output.listings import heading
from evalfarm_cli.output.progress import Progress
from evalfarm_cli.output.screen import say, show, warn

#: How long the farm has to confirm a cancellation.
_CONFIRMATION_SECONDS = 15


async def follow(client: Client, record: RunRecord) -> RunRecord:
    """Shows the run's events from its first, and gives its final record."""
    show([heading(record)])
    try:
        with display(Progress(record)) as show_events:
            await read_events(client.transport, record.id, show_events, warn)
        return await client.record(record.id)
    except FarmAway as error:
        raise FarmUnusable(f"{error}. {what_remains(client, record.id)}") from error


async def drive(
    client: Client, run: str, start: Callable[[], Awaitable[object]], interrupted: asyncio.Event
) -> RunRecord:
    """Starts a run and follows it. Once `interrupted` is set it cancels the run, and waits briefly."""
    started = asyncio.Event()

    async def start_and_follow() -> RunRecord:
        await start()
        started.set()
        return await follow(client, await client.record(run))

    async def cancel_when_interrupted() -> NoReturn:
        await interrupted.wait()
        say("Cancelling. Press Ctrl-C again to leave at once.", "yellow")
        with contextlib.suppress(TimeoutError, EvalfarmError):
            async with asyncio.timeout(_CONFIRMATION_SECONDS):
                await started.wait()
                with contextlib.suppress(UsageError):  # it has just ended by itself
                    await client.cancel(run)
                await asyncio.Future()
        leave(f"the farm has not confirmed the cancellation. {what_remains(client, run)}")

    return await first_of(start_and_follow(), cancel_when_interrupted())


async def cancel_and_confirm(client: Client, run: str) -> None:
    record = await client.record(run)
    if record.status not in ("running", "interrupted"):
        say(f"Run {record.id} has already ended ({record.status}): {tally(record.counts)}.")
        return
    await client.cancel(record.id)
    try:
        async with asyncio.timeout(_CONFIRMATION_SECONDS):
            await read_events(client.transport, record.id, lambda _: None, warn)
    except TimeoutError:
        raise FarmUnusable(
            f"the farm has not confirmed the cancellation. {what_remains(client, record.id)}"
        ) from None
    record = await client.record(record.id)
    say(f"Run {record.id} is {record.status}: {tally(record.counts)}.")


def what_remains(client: Client, run: str) -> str:
    if client.address.socket:
        return f"Run {run} stops with this command; `evalfarm run --resume {run}` finishes it"
    return f"Run {run} may still be going; see `evalfarm attach {run}` and `evalfarm cancel {run}`"
