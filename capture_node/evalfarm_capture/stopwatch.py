"""A shot's clock, which counts only the page's time, and the stage that the shot is in."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from evalfarm_capture import metrics

_TICK_SECONDS = 0.25
#: A longer gap between ticks means that this process was stopped, which is no fault of the page.
_LONGEST_TICK_SECONDS = 1.0


class Stopwatch:
    def __init__(self) -> None:
        self.stage = "open"
        self._counted = 0.0
        self._since = time.monotonic()
        self._pauses = 1

    @property
    def seconds(self) -> float:
        now = time.monotonic()
        if not self._pauses:
            self._counted += min(now - self._since, _LONGEST_TICK_SECONDS)
        self._since = now
        return self._counted

    def paused(self) -> contextlib.AbstractContextManager[None]:
        return self._shifted(+1)

    async def run_for(self, seconds: float) -> None:
        """Runs the clock until it shows `seconds`."""
        with self._shifted(-1):
            while (left := seconds - self.seconds) > 0:
                await asyncio.sleep(_TICK_SECONDS if self._pauses else min(left, _TICK_SECONDS))

    @contextlib.contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        self.stage = stage
        with metrics.STAGE.labels(stage).time():
            yield

    @contextlib.contextmanager
    def _shifted(self, pauses: int) -> Iterator[None]:
        self._counted = self.seconds
        self._pauses += pauses
        try:
            yield
        finally:
            self._counted = self.seconds
            self._pauses -= pauses
