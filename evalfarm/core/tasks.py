"""Ways to run coroutines side by side that leave no task dangling."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine
from typing import Any, TypeVar

_T = TypeVar("_T")


async def first_of(*racers: Coroutine[Any, Any, _T]) -> _T:
    """The result or error of whichever ends first, the earlier argument in a tie. The rest are cancelled."""
    tasks = [asyncio.create_task(racer) for racer in racers]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel(*tasks)
    return next(task for task in tasks if task in done).result()


@contextlib.asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group that raises its first error as it is, so that callers can catch it by type."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


@contextlib.asynccontextmanager
async def alongside(*chores: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Runs chores for as long as the block does. A chore that raises ends the block with its error."""
    async with task_group() as group:
        tasks = [group.create_task(chore) for chore in chores]
        yield
        for task in tasks:
            task.cancel()


async def cancel(*tasks: asyncio.Future[Any]) -> None:
    """Cancels tasks, and waits until they have cleaned up."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Waits until the event is set or the time is up, and says which."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
