"""The work that evalfarm and Inspect are both given, so that one piece of code times the two."""

import os
import statistics
import time
from collections.abc import Awaitable, Callable
from typing import Any

Run = Callable[[str], Awaitable[str]]

FILES = {f"file-{number}.txt": f"Line of file {number:2}.\n" * 120 for number in range(20)}
SMALL_FILES = {f"small/{number}.txt": f"Line of file {number:2}.\n" * 120 for number in range(50)}
_LARGE_BYTES = 20_000_000


async def timed(call: Awaitable[Any]) -> float:
    began = time.perf_counter()
    await call
    return time.perf_counter() - began


async def read_each(run: Run) -> None:
    for name, text in FILES.items():
        assert await run(f"cat {name}") == text


async def time_calls(
    run: Run, write: Callable[[str, str | bytes], Awaitable[None]], read: Callable[[str], Awaitable[bytes]]
) -> dict[str, float]:
    """Seconds per kind of call, and under `first` the time of day when the first command had run."""
    await run("true")
    figures = {"first": time.time()}
    figures["exec"] = statistics.median([await timed(run("true")) for _ in range(20)])
    figures["small"] = sum([await timed(write(name, text)) for name, text in SMALL_FILES.items()])
    assert len((await run("ls small")).split()) == len(SMALL_FILES)

    large = os.urandom(_LARGE_BYTES)
    figures["in"] = await timed(write("large.bin", large))
    began = time.perf_counter()
    returned = await read("large.bin")
    figures["out"] = time.perf_counter() - began
    assert returned == large
    return figures
