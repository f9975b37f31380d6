"""An eval body's line to its worker, and the books that keep anything from passing by accident."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

from evalfarm.origin import Origin, caller

_T = TypeVar("_T")


class Calls(ABC):
    def __init__(self) -> None:
        self._unfinished: dict[Coroutine[Any, Any, Any], tuple[str, Origin]] = {}
        #: Each `expect` that has had no matcher yet.
        self.unmatched: dict[object, Origin] = {}

    @abstractmethod
    async def ask(self, call: str, /, **arguments: object) -> Any:
        """Has the worker do something, and waits for its answer."""

    @abstractmethod
    def tell(self, call: str, /, **arguments: object) -> None:
        """Has the worker record something."""

    def track(self, name: str, call: Coroutine[Any, Any, _T]) -> Coroutine[Any, Any, _T]:
        """Remembers a call, so that one that is never awaited can be reported."""
        if len(self._unfinished) % 256 == 255:
            self._forget_finished()
        self._unfinished[call] = (name, caller())
        return call

    def loose_ends(self) -> list[tuple[Origin, str]]:
        """The calls that were never awaited, and the `expect`s with no matcher."""
        self._forget_finished()
        return [
            *((origin, f"{name}() was never awaited") for name, origin in self._unfinished.values()),
            *((origin, "expect() has no matcher, such as .to_pass()") for origin in self.unmatched.values()),
        ]

    def _forget_finished(self) -> None:
        self._unfinished = {
            call: place
            for call, place in self._unfinished.items()
            if inspect.getcoroutinestate(call) != inspect.CORO_CLOSED
        }


#: The running attempt's line. It lets `expect` record a check without being handed the context.
current_calls: ContextVar[Calls] = ContextVar("current_calls")
