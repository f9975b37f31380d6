"""Waiting out a service that is away."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

_T = TypeVar("_T")

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0


async def patiently(action: Callable[[], Awaitable[_T]], passing: type[Exception], seconds: float) -> _T:
    """Repeats an action that is safe to repeat, while it raises `passing`, for up to `seconds`."""
    deadline = time.monotonic() + seconds
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            return await action()
        except passing:
            if time.monotonic() + pause > deadline:
                raise
        await asyncio.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
