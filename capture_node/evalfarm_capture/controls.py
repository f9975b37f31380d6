"""What a journey gets of its shot."""

import contextlib
import time
from collections.abc import Mapping
from typing import Any

from evalfarm.core.records.capture import JourneyStep
from evalfarm.core.shots.claims import Claim
from evalfarm.core.shots.reports import Spent
from evalfarm.usage import Usage
from evalfarm_capture import waits
from evalfarm_capture.camera import Camera, Region
from evalfarm_capture.devtools import Message
from evalfarm_capture.stopwatch import Stopwatch
from evalfarm_capture.tab import Tab
from evalfarm_capture.uploads import Uploads

__all__ = ["Controls", "Region"]


class Controls:
    def __init__(
        self, tab: Tab, claim: Claim, stopwatch: Stopwatch, uploads: Uploads, steps: list[JourneyStep]
    ) -> None:
        self.viewport = claim.job.visit.viewport
        #: They reach the record even if the shot fails.
        self.steps = steps
        self._tab = tab
        self._claim = claim
        self._stopwatch = stopwatch
        self._uploads = uploads
        self._camera = Camera(tab, claim.job.visit)
        self._pictures = 0
        self._cleared = False
        self._settled_at = time.monotonic()

    async def send(self, method: str, params: Mapping[str, Any] | None = None) -> Message:
        """A DevTools command. Raises `Refused` if Chromium answers with an error."""
        return await self._tab.session.send(method, params)

    async def evaluate(self, expression: str) -> Any:
        """JavaScript in an isolated world. Raises `Refused` if the page navigates meanwhile."""
        return await self._tab.evaluate(expression)

    async def picture(self, region: Region | None = None) -> bytes:
        """A PNG of a region, or of the window as it is scrolled, with the masks on."""
        return await self._camera.picture(region)

    async def settle(self) -> None:
        """Waits for what the latest input set off: a navigation, animations, and briefly its requests."""
        await self._camera.settle()
        if await waits.arrivals(self._tab, since=self._settled_at):
            await self._camera.settle()
        self._settled_at = time.monotonic()

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """Stops the shot's clock."""
        return self._stopwatch.paused()

    async def about_to_send_input(self) -> None:
        """Must come before each input. After the first, the shot is never taken again in this sandbox."""
        if not self._cleared:
            with self.paused():
                await self._tab.verify()
                await self._claim.clear_for_input()
            self._cleared = True

    async def store_picture(self, png: bytes) -> str:
        """Keeps a step's picture among the attempt's files, and gives its path."""
        self._pictures += 1
        with self.paused():
            return await self._uploads.add_file(f"journeys/{self._claim.job.stem}/{self._pictures}.png", png)

    async def spend(self, usage: Usage) -> None:
        """Tells the worker at once, so that it counts even if this node dies."""
        with self.paused():
            await self._claim.report(Spent(usage=usage))
