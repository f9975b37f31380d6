"""Inside a body's process: imports the eval, runs it, and says how it ended."""

import asyncio
import os
import socket
import sys
import traceback
from pathlib import Path
from typing import Any

from evalfarm.calls import current_calls
from evalfarm.checks import expect
from evalfarm.context import Attempt, Context
from evalfarm.errors import CaptureFailed, FileMissing
from evalfarm.loading import locate, summarize
from evalfarm.results import ExecResult, Turn, Verdict
from evalfarm_worker.bodies import wire
from evalfarm_worker.bodies.channel import Channel, Lines
from evalfarm_worker.bodies.imports import find_problems, load_planned
from evalfarm_worker.bodies.oversights import Oversights

#: The errors that fail an attempt.
_RESULTS = (CaptureFailed, FileMissing)


def main(connection: socket.socket) -> None:
    channel = Channel(connection)
    orders = channel.orders()
    root = Path(orders["root"])
    os.chdir(root)
    if "evals" in orders:
        channel.tell("end", problems=find_problems(root, orders["evals"]))
        return
    streams = sys.stdout, sys.stderr = Lines(channel, 1), Lines(channel, 2)

    async def run() -> None:
        ending = await _run(channel, root, orders)
        for stream in streams:
            stream.finish()
        channel.tell("end", **ending)
        os._exit(0)  # what the body left running must not hold the process

    asyncio.run(run())


async def _run(channel: Channel, root: Path, orders: dict[str, Any]) -> dict[str, str]:
    """Gives the name of the error that ended the body and its text, or nothing."""
    channel.listen()
    current_calls.set(channel)
    context: Context | None = None
    try:
        (declared,) = load_planned(root, orders["file"], [orders["eval"]])
        attempt = Attempt(**orders["attempt"])
        agent = next((each for each in declared.agents if each.name == attempt.agent), None)
        case = None if orders["case"] is None else declared.innermost("cases")[orders["case"]]
        context = Context(channel, attempt, case, agent)
        oversights = Oversights(channel, root)
        channel.tell("begin")
        _heed(await declared.body(context))
        loose = await oversights.gather()
    except BaseException as error:
        ending = _ending(channel, root, error)
    else:
        ending = {"error": "crash", "text": "\n".join(loose)} if loose else {}
    for verdict in context.verdicts if context else []:
        if not verdict.looked_at:
            detail = None if verdict.passed else f"scored {verdict.score:.2f}: {verdict.reasoning}"
            channel.tell("check", label=verdict.question, passed=verdict.passed, detail=detail)
    return ending


def _heed(result: object) -> None:
    """A body that returns a failure, as if its result were its verdict, does not pass."""
    if isinstance(result, bool | ExecResult | Turn | Verdict) and not result:
        expect(result, "the body's result").to_pass()


def _ending(channel: Channel, root: Path, error: BaseException) -> dict[str, str]:
    while isinstance(error, BaseExceptionGroup):  # a mistake in the eval outweighs what failed beside it
        error = min(error.exceptions, key=lambda each: isinstance(each, (AssertionError, *_RESULTS)))
    place = locate(error, root)
    if isinstance(error, AssertionError):
        source = traceback.extract_tb(error.__traceback__)[-1].line
        channel.tell("check", label=f"{place}: {source}", passed=False, detail=str(error) or None)
        return {}
    if isinstance(error, _RESULTS):
        return {"error": next(k.__name__ for k in _RESULTS if isinstance(error, k)), "text": str(error)}
    kind = type(error).__name__ if type(error).__name__ in wire.CATCHABLE else "crash"
    text = "the eval's own code ran out of memory" if isinstance(error, MemoryError) else summarize(error)
    return {"error": kind, "text": f"{place}: {text}" if place else text}
