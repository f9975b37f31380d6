"""The worker's side of a body: starts its process, answers its calls, and reads how it ended."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from evalfarm.core.errors import EvalCrashed
from evalfarm.core.limits import MAX_CHECKS, MAX_LINE_LENGTH, MAX_LOG_LINES
from evalfarm.core.records.attempt import Check
from evalfarm.core.tasks import alongside, cancel, first_of, wait_for
from evalfarm.core.values import complaint
from evalfarm.durations import describe
from evalfarm_worker.bodies import wire
from evalfarm_worker.bodies.forks import Fork
from evalfarm_worker.bodies.listening import IMPORT_SECONDS, cause_of_death, messages_from
from evalfarm_worker.current_try import Handler, Try

_PHASES = {"exec": "commands", "capture": "capture", "judge": "judge"}


async def run_body(this: Try, calls: Mapping[str, Handler]) -> None:
    """Returns when the body has run to its end, or to a failed `assert`. Raises whatever else ended it."""
    attempt = {
        "id": this.attempt.id,
        "number": this.attempt.number,
        "environment": this.cell.environment.name,
        "agent": this.cell.agent_name,
    }
    spec = this.cell.eval
    orders = {"root": str(this.root), "file": spec.file, "eval": spec.name, "case": this.cell.case}
    async with this.resources.forks.fork() as fork:
        session = _Session(this, fork, calls)
        try:
            async with alongside(session.relay_output()):
                ending = await session.converse({**orders, "attempt": attempt})
        finally:
            session.flush_output()
    if ending is None:
        raise cause_of_death(fork)
    if ending:
        raise wire.CATCHABLE.get(ending["error"], EvalCrashed)(ending["text"])


class _Session:
    def __init__(self, this: Try, fork: Fork, calls: Mapping[str, Handler]) -> None:
        self._this = this
        self._fork = fork
        self._calls = calls
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._answers: asyncio.Queue[bytes | Exception] = asyncio.Queue()
        self._begun = asyncio.Event()
        self._unfinished_line = b""

    async def converse(self, orders: Mapping[str, object]) -> dict[str, str] | None:
        """Gives the body's last message, or None if its process died."""
        try:
            return await first_of(self._reply(), self._listen(orders), self._keep_time())
        finally:
            await cancel(*self._answering.values())

    async def relay_output(self) -> None:
        """Logs what bypasses `print`, such as a subprocess's output."""
        loop = asyncio.get_running_loop()
        while data := await loop.sock_recv(self._fork.output, wire.READ_BYTES):
            self._log_output(data)
            await asyncio.sleep(0.01 if len(self._this.lines) >= MAX_LOG_LINES else 0)

    def flush_output(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._log_output(self._fork.output.recv(wire.READ_BYTES))
        if self._unfinished_line:
            self._log_output(b"\n")

    def _log_output(self, data: bytes) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        if len(self._unfinished_line) > MAX_LINE_LENGTH:
            lines.append(self._unfinished_line)
            self._unfinished_line = b""
        for line in lines[:MAX_LOG_LINES]:
            self._this.log(line.decode(errors="replace"))

    async def _keep_time(self) -> None:
        """Runs the attempt's clock once the body begins. The import before that is the farm's time."""
        if not await wait_for(self._begun, IMPORT_SECONDS):
            raise EvalCrashed(f"importing the eval's file took more than {describe(IMPORT_SECONDS)}")
        with self._this.clock.running():
            await asyncio.Future()

    async def _listen(self, orders: Mapping[str, object]) -> dict[str, str] | None:
        async for call_id, call, arguments in messages_from(self._fork, orders):
            if call == "end":
                return dict(arguments)
            if call_id is not None:
                self._answering[call_id] = asyncio.create_task(self._answer(call_id, call, arguments))
            elif call in self._calls:
                await self._calls[call](**arguments)
            else:
                self._record(call, **arguments)
        return None

    def _record(self, call: str, **arguments: Any) -> None:
        this = self._this
        match call:
            case "begin":
                self._begun.set()
            case "abandon":
                if answering := self._answering.get(arguments["call_id"]):
                    answering.cancel()
            case "log":
                this.log(arguments["text"])
            case "score":
                this.scores[this.excerpt(arguments["name"])] = arguments["number"]
            case "check":
                if len(this.checks) >= MAX_CHECKS:
                    raise EvalCrashed(f"an attempt can have at most {MAX_CHECKS:,} checks")
                detail = arguments["detail"] and this.excerpt(arguments["detail"])
                label = this.excerpt(arguments["label"])
                this.checks.append(Check(label=label, passed=arguments["passed"], detail=detail))

    async def _answer(self, call_id: int, call: str, arguments: dict[str, Any]) -> None:
        try:
            self._answers.put_nowait(wire.pack([call_id, *await self._handle(call, arguments)]))
        except Exception as error:
            self._answers.put_nowait(error)
        finally:
            del self._answering[call_id]

    async def _reply(self) -> None:
        """Writes answers whole, one at a time, and raises the first error that the body may not see."""
        while not isinstance(answer := await self._answers.get(), Exception):
            with contextlib.suppress(ConnectionError):  # the listener finds that the body died
                await asyncio.get_running_loop().sock_sendall(self._fork.channel, answer)
        raise answer

    async def _handle(self, call: str, arguments: dict[str, Any]) -> tuple[str | None, object]:
        try:
            with self._this.phase(_PHASES[call]) if call in _PHASES else contextlib.nullcontext():
                return None, await self._calls[call](**arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            return "UsageError", f"c.{call}: {place}: {complaint(problem)}"
        except tuple(wire.CATCHABLE.values()) as error:
            name = next(name for name, kind in wire.CATCHABLE.items() if isinstance(error, kind))
            return name, self._this.excerpt(str(error))
