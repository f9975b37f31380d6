"""An attempt's clock, which counts only the attempt's own work."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from evalfarm.core.tasks import wait_for


class Clock:
    """It runs inside `running`, except while anything is inside `paused`."""

    def __init__(self) -> None:
        self._counted = 0.0
        self._since = time.monotonic()
        self._pauses = 1
        self._changed = asyncio.Event()

    @property
    def seconds(self) -> float:
        return self._counted + (0 if self._pauses else time.monotonic() - self._since)

    def running(self) -> contextlib.AbstractContextManager[None]:
        return self._shifted(-1)

    def paused(self) -> contextlib.AbstractContextManager[None]:
        return self._shifted(+1)

    def charge(self, seconds: float) -> None:
        """Counts work that was done elsewhere while the clock was paused."""
        self._counted += seconds
        self._changed.set()

    async def reaches(self, seconds: float) -> None:
        while (left := seconds - self.seconds) > 0:
            self._changed.clear()
            await (self._changed.wait() if self._pauses else wait_for(self._changed, left))

    @contextlib.contextmanager
    def _shifted(self, pauses: int) -> Iterator[None]:
        self._shift(pauses)
        try:
            yield
        finally:
            self._shift(-pauses)

    def _shift(self, pauses: int) -> None:
        self._counted, self._since = self.seconds, time.monotonic()
        was_paused = bool(self._pauses)
        self._pauses += pauses
        if was_paused and not self._pauses:
            self._changed.set()
