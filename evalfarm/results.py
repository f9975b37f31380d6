"""What the context's calls give back."""

from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal

from evalfarm.calls import Calls
from evalfarm.usage import Usage


@dataclass(frozen=True)
class ExecResult:
    """A finished command. True only if it exited with 0, in time."""

    command: str
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    #: A stream passed 10 MiB, and only its head and tail were kept.
    truncated: bool

    def __bool__(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


@dataclass(frozen=True)
class Process:
    """A command that runs in the background, until it is killed or the attempt ends."""

    id: str
    _calls: Calls = field(repr=False)

    def kill(self) -> Coroutine[Any, Any, None]:
        """Ends the command and all that it started."""
        return self._calls.track("kill", self._calls.ask("kill", process=self.id))

    def logs(self) -> Coroutine[Any, Any, str]:
        """Its standard output and error so far."""
        return self._calls.track("logs", self._calls.ask("logs", process=self.id))


@dataclass(frozen=True)
class Server(Process):
    """A background command that is expected to listen on `port`."""

    port: int


@dataclass(frozen=True)
class Capture:
    """A stored screenshot, and what the browser saw while it took it."""

    name: str
    url: str
    status: int
    width: int
    height: int
    #: A full page was cut at 40,000 px.
    truncated: bool
    #: The text that the page shows.
    text: str
    #: One line per message, as "level: text".
    console: list[str]
    page_errors: list[str]
    #: One line per request that failed or was answered with 400 or more.
    failed_requests: list[str]
    _calls: Calls = field(repr=False)

    def read(self) -> Coroutine[Any, Any, bytes]:
        """The PNG."""
        return self._calls.track("read", self._calls.ask("read_capture", name=self.name))


class Verdict:
    """A judge's answer. True only if it passed.

    A verdict whose `passed` or `score` the body never reads counts as a check.
    """

    def __init__(
        self, question: str, passed: bool, score: float, reasoning: str, model: str, usage: Usage
    ) -> None:
        self.question = question
        self.reasoning = reasoning
        self.model = model
        self.usage = usage
        self.looked_at = False
        self._passed = passed
        self._score = score

    @property
    def passed(self) -> bool:
        self.looked_at = True
        return self._passed

    @property
    def score(self) -> float:
        """From 0 for a sure no to 1 for a sure yes."""
        self.looked_at = True
        return self._score

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"Verdict(passed={self._passed}, score={self._score}, reasoning={self.reasoning!r})"


@dataclass(frozen=True)
class Entry:
    """One item of a transcript, in the same form for every agent."""

    kind: Literal["user", "assistant", "reasoning", "tool_call", "tool_result"]
    #: The message, a tool call's input as JSON, or a tool's output.
    text: str
    tool: str | None = None
    #: Pairs a tool's result with its call.
    call_id: str | None = None
    failed: bool = False


TurnStatus = Literal["completed", "failed", "turn_limit"]


@dataclass(frozen=True)
class Turn:
    """The agent's answer to one `send`. True only if it completed."""

    #: The agent's last message.
    text: str
    status: TurnStatus
    transcript: list[Entry]
    #: The workspace's changes since setup, as a unified diff.
    diff: str
    usage: Usage

    def __bool__(self) -> bool:
        return self.status == "completed"
