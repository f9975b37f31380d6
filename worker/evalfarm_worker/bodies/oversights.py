"""Inside a body's process: the work that the body left unwatched, whose checks would pass by accident."""

import asyncio
import gc
import re
import warnings
from pathlib import Path
from typing import Any

from evalfarm.calls import Calls
from evalfarm.errors import EvalfarmError
from evalfarm.loading import in_project, locate
from evalfarm.origin import Origin

#: Python reports a coroutine that is dropped before it starts only as this warning.
_NEVER_AWAITED = "coroutine '(.*)' was never awaited"
_CANCELLATION_SECONDS = 1


class Oversights:
    """Watches from its making on."""

    def __init__(self, calls: Calls, root: Path) -> None:
        self._calls = calls
        self._root = root
        self._dropped: list[str] = []
        self._task_errors: list[BaseException] = []
        self._show_warning = warnings.showwarning
        warnings.filterwarnings("always", _NEVER_AWAITED, RuntimeWarning)
        warnings.showwarning = self._on_warning
        asyncio.get_running_loop().set_exception_handler(self._on_loop_error)

    async def gather(self) -> list[str]:
        """Words each, once the body has returned. Raises the error of a task that nobody asked for it."""
        if cancelled := [task for task in asyncio.all_tasks() if task.cancelling()]:
            await asyncio.wait(cancelled, timeout=_CANCELLATION_SECONDS)
        loose = [f"{origin.shown(self._root)}: {problem}" for origin, problem in self._calls.loose_ends()]
        going = self._still_going()
        gc.collect()  # both kinds of report come as their object is freed
        if self._task_errors:
            raise self._task_errors[0]
        return loose or [*going, *self._dropped]

    def _still_going(self) -> list[str]:
        """The project's own tasks. A library may keep others for as long as it likes."""
        tasks = (task for task in asyncio.all_tasks() if not task.cancelling())
        codes = filter(None, (getattr(task.get_coro(), "cr_code", None) for task in tasks))
        return [
            self._never_awaited(code.co_name, code.co_filename, code.co_firstlineno)
            for code in codes
            if in_project(code.co_filename, self._root)
        ]

    def _on_warning(
        self,
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: Any = None,
        line: str | None = None,
    ) -> None:
        if match := re.match(_NEVER_AWAITED, str(message)):
            self._dropped.append(self._never_awaited(match[1], filename, lineno))
        else:
            self._show_warning(message, category, filename, lineno, file, line)

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if error and (isinstance(error, EvalfarmError) or locate(error, self._root)):
            self._task_errors.append(error)
        else:
            loop.default_exception_handler(context)

    def _never_awaited(self, function: str, file: str, line: int) -> str:
        place = f"{Origin(file, line).shown(self._root)}: " if in_project(file, self._root) else ""
        return f"{place}{function}() was never awaited"
