"""Commands in the sandbox: setup, the eval's own, and the agent's."""

import asyncio
import contextlib
import errno
import itertools
from collections.abc import Callable, Iterator, Mapping
from types import NoneType
from typing import Annotated, Any

from pydantic import Field

from evalfarm.core.errors import SetupFailed
from evalfarm.core.limits import MAX_FILE_BYTES, MIB
from evalfarm.core.records.attempt import OUTPUT_PATH
from evalfarm.core.tasks import first_of
from evalfarm.durations import describe
from evalfarm.errors import UsageError
from evalfarm.results import ExecResult
from evalfarm_guest.output import Kept, Piece
from evalfarm_guest.process import Mode
from evalfarm_guest.wire import chunks
from evalfarm_worker.current_try import Handler, Try, eval_call
from evalfarm_worker.output import Wording, last_lines
from evalfarm_worker.sandboxes.guest import OperationFailed

Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
#: The exit code, whether time ran out, standard output and standard error.
_Result = tuple[int, bool, Kept, Kept]

#: The exit code of a command that was killed.
KILLED = 137


class Commands:
    def __init__(self, this: Try) -> None:
        self._this = this
        self._guest = this.sandbox.guest
        self._wording = Wording(this.redact)
        self._names = map(str, itertools.count(1))
        #: The label of each background process.
        self._background: dict[str, str] = {}
        self._setup_output: list[str] = []
        self.calls: dict[str, Handler] = {
            "exec": self._exec,
            "start": self._start,
            "serve": self._serve,
            "kill": self._kill,
            "logs": self._logs,
        }

    async def set_up(self) -> None:
        """Runs the environment's setup steps. Raises `SetupFailed` with the last output of one that fails."""
        environment = self._this.cell.environment
        deadline = asyncio.get_running_loop().time() + environment.setup_timeout
        for step in environment.setup:
            left = max(deadline - asyncio.get_running_loop().time(), 0.001)
            result = await self._setup_step(step, left)
            output = last_lines(result.stdout) + "\n" + last_lines(result.stderr)
            kept = (last_lines(text, 500, 32_000) for text in (result.stdout, result.stderr) if text.strip())
            self._setup_output.append("\n".join([f"$ {self._label(step)}", *kept]))
            if not result:
                ending = (
                    f"was still running when setup_timeout ({describe(environment.setup_timeout)}) ran out; "
                    "end a step with & to keep it running"
                    if result.timed_out
                    else f"exited with {result.exit_code}"
                )
                raise SetupFailed(f"the setup step `{self._label(step)}` {ending}\n{output.strip()}".strip())

    async def run(
        self,
        command: str,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        stdin: bytes | None = None,
        timeout: float | None = None,
    ) -> ExecResult:
        """Runs a command until its shell exits. Cancelling ends it, and all that it started."""
        with self._process() as process:
            result = await self._launch(_Result, process, "wait", command, env, cwd, stdin, timeout)
        return await self._conclude(command, result)

    async def follow(
        self,
        command: str,
        on_stdout: Callable[[bytes], object],
        on_stderr: Callable[[bytes], object] = lambda _: None,
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        stdin: bytes | None = None,
        label: str | None = None,
    ) -> ExecResult:
        """Like `run`, but standard output, and the start of standard error, come live and not redacted."""
        with self._process() as process:
            await self._launch(NoneType, process, "follow", command, env, cwd, stdin, None, label)
            while pieces := await self._guest.ask(tuple[Piece, ...], "take", process=process):
                for is_stderr, data in pieces:
                    (on_stderr if is_stderr else on_stdout)(data)
            result = await self._guest.ask(_Result, "result", process=process)
        return await self._conclude(command, result)

    async def exited(self, process: str) -> str | None:
        """How a background process ended, or None while it or anything that it started runs."""
        ending = await self._guest.ask(tuple[int, Kept] | None, "exited", process=self._known(process))
        if ending is None:
            return None
        code, output = ending[0], last_lines(self._wording(ending[1]))
        said = f"its last output was:\n{output}" if output else "it wrote nothing"
        return f"`{self._background[process]}` exited with {code}; {said}"

    async def app_output(self) -> str:
        """The last lines of all that runs in the background. Attaches more of them, after setup's."""
        logs: tuple[tuple[bytes, Kept], ...] = ()
        # This is asked for after a try has ended, so no clock limits it any more.
        with contextlib.suppress(TimeoutError, OperationFailed):
            async with asyncio.timeout(self._this.settings.patience):
                logs = await self._guest.ask(tuple[tuple[bytes, Kept], ...], "app_logs")
        apps = [
            (self._this.redact(name.decode(errors="replace")), self._wording(kept)) for name, kept in logs
        ]
        sections = [*self._setup_output, *(f"$ {label}\n{text.rstrip()}" for label, text in apps)]
        if sections:
            self._this.attach(
                OUTPUT_PATH, "\n\n".join(sections).encode(errors="replace") + b"\n", "text/plain"
            )
        return "\n".join(f"$ {label}\n{last_lines(text)}" for label, text in apps[-4:])

    @eval_call
    async def _exec(
        self, command: str, env: dict[str, str], cwd: str | None, stdin: bytes | None, timeout: float | None
    ) -> dict[str, object]:
        result = vars(await self.run(command, env, cwd, stdin, timeout))
        return {key: value for key, value in result.items() if key != "command"}

    @eval_call
    async def _start(
        self, command: str, env: dict[str, str], cwd: str | None, stdin: bytes | None, timeout: float | None
    ) -> str:
        with self._process() as process:
            await self._launch(NoneType, process, "background", command, env, cwd, stdin, timeout)
        self._background[process] = self._label(command)
        return process

    @eval_call
    async def _serve(
        self, command: str, port: Port | None, env: dict[str, str], cwd: str | None
    ) -> tuple[str, int]:
        chosen: int = port or await self._guest.ask(Port, "free_port")
        return await self._start(command, {**env, "PORT": str(chosen)}, cwd, None, None), chosen

    @eval_call
    async def _kill(self, process: str) -> None:
        await self._guest.ask(NoneType, "kill", process=self._known(process))

    @eval_call
    async def _logs(self, process: str) -> str:
        return self._wording(await self._guest.ask(Kept, "logs", process=self._known(process)))

    async def _setup_step(self, step: str, seconds: float) -> ExecResult:
        async def overdue() -> ExecResult:
            # The guest keeps the time itself. This is for one that has been made not to.
            await asyncio.sleep(seconds + self._this.settings.patience)
            return ExecResult(step, KILLED, "", "", timed_out=True, truncated=False)

        return await first_of(self.run(step, timeout=seconds), overdue())

    @contextlib.contextmanager
    def _process(self) -> Iterator[str]:
        process = next(self._names)
        try:
            yield process
        except BaseException:
            self._guest.tell("kill", process=process)
            raise

    async def _launch(
        self,
        shape: Any,
        process: str,
        mode: Mode,
        command: str,
        env: Mapping[str, str] | None,
        cwd: str | None,
        stdin: bytes | None,
        timeout: float | None,
        label: str | None = None,
    ) -> Any:
        if stdin:
            if len(stdin) > MAX_FILE_BYTES:
                raise UsageError(f"stdin is larger than {MAX_FILE_BYTES // MIB} MiB")
            pieces = ({"process": process, "data": piece} for piece in chunks(stdin))
            await self._guest.ask_each(NoneType, "input", pieces)
        try:
            return await self._guest.ask(
                shape,
                "start",
                process=process,
                label=self._label(label or command),
                mode=mode,
                command=command,
                env={**self._this.cell.environment.env, **self._this.secrets, **(env or {})},
                cwd=cwd or "",
                timeout=timeout,
            )
        except OperationFailed as error:
            if error.errno == errno.E2BIG:
                raise UsageError(
                    "a command, or one variable, can be up to 128 KiB; use stdin or a file"
                ) from None
            if error.errno == errno.EINVAL:
                raise UsageError(f"`{self._label(command)}` cannot be run: {error.cause}") from None
            raise

    async def _conclude(self, command: str, result: _Result) -> ExecResult:
        code, timed_out, stdout, stderr = result
        if code == KILLED and not timed_out:
            await self._this.sandbox.verify()
        truncated = bool(stdout[1] or stderr[1])
        return ExecResult(command, code, self._wording(stdout), self._wording(stderr), timed_out, truncated)

    def _known(self, process: str) -> str:
        if process not in self._background:
            raise UsageError("that process belongs to another attempt")
        return process

    def _label(self, command: str) -> str:
        line = " ".join(self._this.redact(command).split())
        return line if len(line) <= 200 else f"{line[:199]}…"
