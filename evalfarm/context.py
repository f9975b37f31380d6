"""The context, `c`: all that an eval body can do."""

import functools
import math
import os
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from evalfarm.agents import Agent
from evalfarm.agents.conversation import Conversation
from evalfarm.calls import Calls
from evalfarm.durations import Duration, to_seconds
from evalfarm.errors import UsageError
from evalfarm.results import Capture, ExecResult, Process, Server, Turn, Verdict
from evalfarm.usage import Usage

_P = ParamSpec("_P")
_T = TypeVar("_T")

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Wait:
    """A pause between the goals of a journey: `Wait("idle")` or `Wait("500ms")`."""

    until: Duration


@dataclass(frozen=True)
class Attempt:
    id: str
    #: Counts from 1 within the cell.
    number: int
    environment: str
    agent: str | None


def _must_be_awaited(
    method: Callable[Concatenate["Context", _P], Coroutine[Any, Any, _T]],
) -> Callable[Concatenate["Context", _P], Coroutine[Any, Any, _T]]:
    @functools.wraps(method)
    def call(context: "Context", /, *args: _P.args, **kwargs: _P.kwargs) -> Coroutine[Any, Any, _T]:
        return context._calls.track(f"c.{method.__name__}", method(context, *args, **kwargs))

    return call


class Context:
    """One attempt's sandbox, agent, browser and judge. Relative paths start at `/workspace`."""

    def __init__(self, calls: Calls, attempt: Attempt, case: Any, agent: Agent | None) -> None:
        self.attempt = attempt
        #: The case's data, or None for an eval without `cases`.
        self.case = case
        #: The verdicts so far.
        self.verdicts: list[Verdict] = []
        self._calls = calls
        self._conversation = Conversation(calls, agent) if agent else None

    @_must_be_awaited
    async def send(self, prompt: str) -> Turn:
        """Gives the agent a turn. All the turns of an attempt are one conversation."""
        if self._conversation is None:
            raise UsageError("c.send needs an agent; give the eval one, as in agent=agents.ClaudeCode()")
        return await self._conversation.send(prompt)

    @_must_be_awaited
    async def exec(
        self,
        command: str,
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        stdin: str | bytes | None = None,
        timeout: Duration | None = None,
        background: bool = False,
    ) -> Any:
        """Runs a command with `/bin/sh`, and gives an `ExecResult`; with `background`, a `Process` at once.

        The command is over when its shell exits. What it left running with `&` lives on.
        """
        arguments = {
            "command": command,
            "env": dict(env or {}),
            "cwd": cwd,
            "stdin": stdin.encode() if isinstance(stdin, str) else stdin,
            "timeout": None if timeout is None else to_seconds(timeout),
        }
        if background:
            return Process(await self._calls.ask("start", **arguments), self._calls)
        return ExecResult(command, **await self._calls.ask("exec", **arguments))

    @_must_be_awaited
    async def serve(
        self,
        command: str,
        port: int | None = None,
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> Server:
        """Starts a server and returns at once. `PORT` is set to `port`, or to a free one."""
        process, port = await self._calls.ask(
            "serve", command=command, port=port, env=dict(env or {}), cwd=cwd
        )
        return Server(process, self._calls, port)

    @_must_be_awaited
    async def capture(
        self,
        app: int | Server,
        *,
        name: str | None = None,
        path: str = "/",
        wait: Duration = "load",
        viewport: Mapping[str, int | bool] | Literal["full-page"] | None = None,
        timeout: Duration | None = None,
        instructions: Sequence[str | Wait] | str = (),
        model: str | None = None,
        mask: Sequence[str] | str = (),
        cookies: Mapping[str, str] | Sequence[Mapping[str, Any]] = (),
        local_storage: Mapping[str, str] | None = None,
        baseline: bool = False,
    ) -> Capture:
        """Waits for the app to answer, opens it in a browser and stores a screenshot.

        Args:
            app: A port in the sandbox, or what `serve` returned.
            name: Names the PNG. The default comes from `path`.
            path: The page to open.
            wait: `"load"`, `"idle"`, or a duration to wait after the load.
            viewport: `width`, `height`, `full_page` and `mobile`; or `"full-page"`.
            timeout: The limit on polling, loading and waiting together.
            instructions: Goals for a vision model to reach before the shot, and `Wait`s between them.
            model: The model that follows `instructions`.
            mask: CSS selectors of elements to cover.
            cookies: Name to value, or a list of cookies with their attributes.
            local_storage: Key to value.
            baseline: Also checks the shot against the approved one.

        Raises:
            CaptureFailed: The app spoiled the capture.
        """
        if not isinstance(app, int | Server):
            raise UsageError(f"c.capture takes a port or what c.serve returned, not {type(app).__name__}")
        steps = [instructions] if isinstance(instructions, str) else instructions
        shot = await self._calls.ask(
            "capture",
            port=app.port if isinstance(app, Server) else app,
            process=app.id if isinstance(app, Server) else None,
            name=name,
            path=path,
            wait=wait,
            viewport=viewport,
            timeout=timeout,
            instructions=[{"wait": s.until} if isinstance(s, Wait) else {"goal": s} for s in steps],
            model=model,
            mask=[mask] if isinstance(mask, str) else mask,
            cookies=cookies,
            local_storage=local_storage or {},
            baseline=baseline,
        )
        return Capture(**shot, _calls=self._calls)

    @_must_be_awaited
    async def judge(
        self,
        question: str,
        *,
        artifacts: Sequence[Capture | str] | Capture | str | bool = False,
        include: Sequence[Literal["task", "message", "diff"]] | None = None,
        threshold: float | None = None,
        model: str | None = None,
    ) -> Verdict:
        """Asks a model a yes-or-no question.

        Args:
            question: What to ask. Facts that can be seen work best.
            artifacts: The captures to show, or their names, or `True` for all so far.
            include: What else to show. The default is all three without artifacts and none with them,
                so that an agent's claims cannot pass a blank page.
            threshold: The lowest score that passes. The default is `judge.threshold`, 0.8.
            model: The default is `judge.model`.
        """
        if isinstance(artifacts, Capture | str):
            artifacts = [artifacts]
        names = (
            artifacts
            if isinstance(artifacts, bool)
            else [shot.name if isinstance(shot, Capture) else shot for shot in artifacts]
        )
        answer = await self._calls.ask(
            "judge", question=question, artifacts=names, include=include, threshold=threshold, model=model
        )
        verdict = Verdict(question, **{**answer, "usage": Usage(**answer["usage"])})
        self.verdicts.append(verdict)
        return verdict

    @_must_be_awaited
    async def read_file(self, path: StrPath) -> bytes:
        """Reads a file in the sandbox. A missing one raises `FileMissing`, which fails the attempt."""
        data: bytes = await self._calls.ask("read_file", path=os.fspath(path))
        return data

    @_must_be_awaited
    async def write_file(self, path: StrPath, data: str | bytes) -> None:
        """Writes a file in the sandbox, making its folders."""
        content = data.encode() if isinstance(data, str) else data
        await self._calls.ask("write_file", path=os.fspath(path), data=content)

    @_must_be_awaited
    async def upload(self, project_path: StrPath, path: StrPath) -> None:
        """Copies a file or folder of the project into the sandbox, such as hidden tests."""
        await self._calls.ask("upload", project_path=os.fspath(project_path), path=os.fspath(path))

    def log(self, text: object) -> None:
        """Adds a line to the run's output."""
        self._calls.tell("log", text=str(text))

    def score(self, name: str, number: float) -> None:
        """Records a measure, which is averaged per cell."""
        if not isinstance(number, int | float) or not math.isfinite(number):
            raise UsageError(f'score "{name}" must be a finite number, not {number!r}')
        self._calls.tell("score", name=str(name), number=float(number))
