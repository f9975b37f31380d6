"""`expect`: checks that are recorded while the body goes on."""

import inspect
import reprlib
from collections.abc import Container
from pathlib import Path

from evalfarm.calls import current_calls
from evalfarm.errors import UsageError
from evalfarm.origin import caller
from evalfarm.results import Capture, ExecResult, Turn, Verdict

_OUTPUT_LINES = 20

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 400
_brief.maxlist = _brief.maxdict = _brief.maxtuple = _brief.maxset = 20


class Expectation:
    """A value that awaits its matcher. Each matcher records one check, and returns whether it passed."""

    def __init__(self, value: object, label: str | None) -> None:
        try:
            self._calls = current_calls.get()
        except LookupError:
            raise UsageError("expect() works only inside the body of a running eval") from None
        if inspect.isawaitable(value):
            raise UsageError("expect() was given a call that was never awaited; put `await` before it")
        origin = self._calls.unmatched[self] = caller()
        self._value = value
        self._label = f"{Path(origin.file).name}:{origin.line}" if label is None else str(label)

    def to_succeed(self) -> bool:
        """The command exited with 0 in time, or the agent's turn completed."""
        match self._value:
            case ExecResult() as result:
                ending = "timed out" if result.timed_out else f"exited with {result.exit_code}"
                streams = (
                    text.rstrip().splitlines()[-_OUTPUT_LINES:] for text in (result.stdout, result.stderr)
                )
                output = [line for lines in streams for line in lines]
                return self._record(bool(result), "\n".join([f"`{result.command}` {ending}", *output]))
            case Turn() as turn:
                return self._record(bool(turn), f"the turn ended with status {turn.status}: {turn.text}")
        raise self._misuse("to_succeed", "a command's result or a turn")

    def to_pass(self) -> bool:
        """The verdict passed, or the value is `True`."""
        match self._value:
            case Verdict() as verdict:
                return self._record(verdict.passed, f"scored {verdict.score:.2f}: {verdict.reasoning}")
            case bool() as value:
                return self._record(value, "expected True, got False")
            case ExecResult() | Turn():
                return self.to_succeed()
        raise self._misuse("to_pass", "a verdict or a bool")

    def to_equal(self, expected: object) -> bool:
        """The value equals `expected`."""
        detail = f"expected {_brief.repr(expected)}, got {_brief.repr(self._value)}"
        return self._record(bool(self._value == expected), detail)

    def to_contain(self, part: object) -> bool:
        """`part in value`. It looks in a command's standard output, and a capture's or turn's text."""
        value = self._value
        if isinstance(value, ExecResult):
            value = value.stdout
        elif isinstance(value, Capture | Turn):
            value = value.text
        if isinstance(value, bytes) and isinstance(part, str):
            part = part.encode()
        if not isinstance(value, Container):
            raise self._misuse("to_contain", "text, bytes or a collection")
        return self._record(part in value, f"expected {_brief.repr(part)} in {_brief.repr(value)}")

    def __bool__(self) -> bool:
        raise UsageError("expect() has no matcher, such as .to_pass()")

    def _record(self, passed: bool, detail: str) -> bool:
        self._calls.unmatched.pop(self, None)
        self._calls.tell("check", label=self._label, passed=passed, detail=None if passed else detail)
        return passed

    def _misuse(self, matcher: str, takes: str) -> UsageError:
        return UsageError(f"{matcher}() takes {takes}, not {type(self._value).__name__}")


def expect(value: object, label: str | None = None) -> Expectation:
    """Starts a check. A failed check fails the attempt, but the body goes on; `assert` stops it."""
    return Expectation(value, label)
