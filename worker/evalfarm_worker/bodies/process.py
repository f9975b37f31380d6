"""Inside a body's process: imports the eval, runs it, and says how it ended."""

import asyncio
import io
import itertools
import os
import socket
import sys
import threading
import traceback
import warnings
from pathlib import Path
from typing import Any

from evalfarm.calls import Calls, current_calls
from evalfarm.context import Attempt, Context
from evalfarm.core.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH, MAX_LOG_LINES, MIB
from evalfarm.errors import UsageError
from evalfarm.evaluation import Eval
from evalfarm.loading import load_evals, locate, summarize
from evalfarm_worker.bodies import wire


class _Channel(Calls):
    """Writes block, so that what was logged reaches the worker even if the body then hangs."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        self._messages = wire.unpacker()
        self._writing = threading.RLock()
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._lines = 0

    def orders(self) -> dict[str, Any]:
        while True:
            self._read()
            for orders in self._messages:
                return dict(orders)

    def listen(self) -> None:
        asyncio.get_running_loop().add_reader(self._connection, self._deliver)

    async def ask(self, call: str, /, **arguments: object) -> Any:
        call_id = next(self._ids)
        self._write([call_id, call, arguments])
        answer = self._waiting[call_id] = asyncio.get_running_loop().create_future()
        try:
            return await answer
        except asyncio.CancelledError:
            self.tell("abandon", call_id=call_id)
            raise
        finally:
            del self._waiting[call_id]

    def tell(self, call: str, /, **arguments: object) -> None:
        self._lines += call == "log"
        if call != "log" or self._lines <= MAX_LOG_LINES:
            self._write([None, call, arguments])

    def _write(self, message: object) -> None:
        data = wire.pack(message)
        if len(data) > wire.MAX_MESSAGE_BYTES - wire.READ_BYTES:
            raise UsageError(f"a context call can carry at most {MAX_FILE_BYTES // MIB} MiB")
        with self._writing:
            self._connection.sendall(data)

    def _read(self) -> None:
        data = self._connection.recv(wire.READ_BYTES)
        if not data:
            os._exit(1)
        self._messages.feed(data)

    def _deliver(self) -> None:
        self._read()
        for call_id, error, result in self._messages:
            answer = self._waiting.get(call_id)
            if answer and not answer.done():
                if error:
                    answer.set_exception(wire.CATCHABLE[error](result))
                else:
                    answer.set_result(result)


class _Lines(io.TextIOWrapper):
    """Standard output or error: `print` goes the way of `c.log`, so that the two stay in order."""

    def __init__(self, channel: _Channel, descriptor: int) -> None:
        super().__init__(io.FileIO(descriptor, "w", closefd=False), encoding="utf-8")
        self._channel = channel
        self._unfinished = ""

    def write(self, text: str, /) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            self._channel.tell("log", text=line)
        if len(self._unfinished) > MAX_LINE_LENGTH:
            self.finish()
        return len(text)

    def finish(self) -> None:
        if self._unfinished:
            self._channel.tell("log", text=self._unfinished)
            self._unfinished = ""


def main(connection: socket.socket) -> None:
    channel = _Channel(connection)
    orders = channel.orders()
    root = Path(orders["root"])
    os.chdir(root)
    warnings.filterwarnings("ignore", "coroutine .* was never awaited")  # it is reported as an error
    if "evals" in orders:
        channel.tell("end", problems=_import_problems(root, orders["evals"]))
        return
    streams = sys.stdout, sys.stderr = _Lines(channel, 1), _Lines(channel, 2)

    async def run() -> None:
        ending = await _run(channel, root, orders)
        for stream in streams:
            stream.finish()
        channel.tell("end", **ending)
        os._exit(0)  # what the body left running must not hold the process

    asyncio.run(run())


async def _run(channel: _Channel, root: Path, orders: dict[str, Any]) -> dict[str, str]:
    """Gives the name of the error that ended the body and its text, or nothing."""
    channel.listen()
    current_calls.set(channel)
    context: Context | None = None
    try:
        declared = _find(load_evals(root, orders["file"]), orders["eval"], orders["file"])
        attempt = Attempt(**orders["attempt"])
        agent = next((each for each in declared.agents if each.name == attempt.agent), None)
        case = None if orders["case"] is None else declared.innermost("cases")[orders["case"]]
        context = Context(channel, attempt, case, agent)
        channel.tell("begin")
        await declared.body(context)
    except BaseException as error:
        ending = _ending(channel, root, error)
    else:
        loose = [f"{origin.shown(root)}: {problem}" for origin, problem in channel.loose_ends()]
        ending = {"error": "crash", "text": "\n".join(loose)} if loose else {}
    for verdict in context.verdicts if context else []:
        if not verdict.looked_at:
            detail = None if verdict.passed else f"scored {verdict.score:.2f}: {verdict.reasoning}"
            channel.tell("check", label=verdict.question, passed=verdict.passed, detail=detail)
    return ending


def _ending(channel: _Channel, root: Path, error: BaseException) -> dict[str, str]:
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


_RESULTS = (wire.CATCHABLE["CaptureFailed"], wire.CATCHABLE["FileMissing"])


def _import_problems(root: Path, evals: dict[str, list[str]]) -> list[str]:
    """`evals` maps each file to the names that it should declare."""
    problems: dict[str, str] = {}
    for file, names in evals.items():
        try:
            declared = {each.name: each for each in load_evals(root, file)}
            for name in names:
                if name not in declared:
                    _find([], name, file)
        except UsageError as error:
            cause = error.__cause__
            advice = _ADVICE.get(type(cause), "")
            problems.setdefault(str(cause or error), f"{error}{advice}".replace(f"{root}/", ""))
    return list(problems.values())


_ADVICE: dict[type, str] = {
    ModuleNotFoundError: "; on a farm, evals can import only the project's files and the worker's packages",
    FileNotFoundError: "; if git ignores it, list it under `include` in evalfarm.toml",
}


def _find(declared: list[Eval], name: str, file: str) -> Eval:
    for each in declared:
        if each.name == name:
            return each
    raise UsageError(
        f'{file} does not declare "{name}" on the worker; evals must not depend on variables, time or chance'
    )
