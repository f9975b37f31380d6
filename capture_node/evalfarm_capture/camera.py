"""Taking the picture: of a page at rest, and of one document from start to end."""

import asyncio
import base64
import json
import struct
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from typing import TypeVar

from evalfarm.core.errors import CaptureVoid
from evalfarm.core.shots.job import MAX_PAGE_HEIGHT, Visit
from evalfarm.errors import UsageError
from evalfarm_capture import waits
from evalfarm_capture.devtools import Refused
from evalfarm_capture.journal import clip
from evalfarm_capture.tab import Tab

_T = TypeVar("_T")

MAX_TEXT_LENGTH = 500_000
_OWN_STATUS = 'performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0'
_DRAWN = ("Font", "Image", "Stylesheet")
#: A feed that grows whenever its end is reached is followed this many times.
_MAX_GROWTHS = 6
_MAX_REFUSALS = 20
_RETRY_SECONDS = 0.02


@dataclass(frozen=True)
class Region:
    """A part of the page, in CSS pixels from its top left corner."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Photo:
    png: bytes
    url: str
    status: int
    text: str
    truncated: bool
    has_canvas: bool

    @property
    def size(self) -> tuple[int, int]:
        return struct.unpack_from(">II", self.png, 16)


class Camera:
    def __init__(self, tab: Tab, visit: Visit) -> None:
        self._tab = tab
        self._visit = visit

    async def shoot(self) -> Photo:
        """The final picture. A full page is left stretched, and of no use for anything more."""
        return await self._steadily(self._shoot)

    async def picture(self, region: Region | None = None) -> bytes:
        """A picture that leaves the page as it is."""

        async def look() -> bytes:
            await self._settle()
            png = await self._expose({**asdict(region), "scale": 1} if region else None)
            await self._tab.evaluate("uncover()")
            return png

        return await self._steadily(look)

    async def settle(self) -> None:
        await self._steadily(self._settle)

    async def _steadily(self, action: Callable[[], Awaitable[_T]]) -> _T:
        """Starts over when the page navigates meanwhile, or Chromium refuses, as it may after a load."""
        tab, refusals = self._tab, 0
        while True:
            await waits.loaded(tab)
            document = tab.document
            try:
                result = await action()
                if document is tab.document and not tab.navigating and not await waits.reloads(tab):
                    return result
            except Refused as error:
                refusals = refusals + 1 if document is tab.document else 0
                if refusals > _MAX_REFUSALS:
                    raise CaptureVoid(f"the browser kept refusing {error}") from error
                await asyncio.sleep(_RETRY_SECONDS * refusals)

    async def _shoot(self) -> Photo:
        tab, viewport = self._tab, self._visit.viewport
        await self._settle()
        if tab.traffic.looked_away and await tab.evaluate(f"awaitArrivals({waits.PATIENCE_SECONDS * 1000})"):
            await self._settle()
        area, truncated = None, False
        if viewport.full_page:
            await self._reveal()
            # A phone shrinks a page that was not made for it.
            height, scale = await tab.evaluate("[pageHeight(), visualViewport.scale]")
            truncated = height * scale > MAX_PAGE_HEIGHT
            height = min(max(height * scale, viewport.height), MAX_PAGE_HEIGHT)
            area = {"x": 0, "y": 0, "width": viewport.width / scale, "height": height / scale, "scale": scale}
        reading = f"visibleText({MAX_TEXT_LENGTH + 1}, {json.dumps(viewport.full_page)})"
        text, canvases = await tab.evaluate(f"[{reading}, findAll('canvas').length]")
        status = waits.status_of(tab) or await tab.evaluate(_OWN_STATUS)
        png = await self._expose(area)
        return Photo(
            png, clip(tab.document.url), status, clip(text, MAX_TEXT_LENGTH), truncated, canvases > 0
        )

    async def _settle(self) -> None:
        await self._tab.evaluate("settle()")
        if await waits.arrivals(self._tab, kinds=_DRAWN):
            await self._tab.evaluate("settle()")

    async def _reveal(self) -> None:
        """Scrolls through the page as a reader would, so that all that waits for one is there."""
        began = time.monotonic()
        for _ in range(_MAX_GROWTHS):
            if not await self._tab.evaluate(f"readOn({MAX_PAGE_HEIGHT})"):
                break
            await waits.arrivals(self._tab, since=began)
            await self._settle()
        await self._tab.evaluate("backToTop().then(spreadBackdrops)")
        await self._settle()

    async def _expose(self, area: dict[str, float] | None) -> bytes:
        if self._visit.mask and (wrong := await self._tab.evaluate(f"cover({json.dumps(self._visit.mask)})")):
            raise UsageError(f"the mask {wrong!r} is not a CSS selector")
        if not area:
            return await self._screenshot()
        area = {**area, "x": area["x"] + await self._tab.evaluate("overflowToTheLeft()")}
        # For such a picture Chromium shrinks the window to one pixel and back. A page that saw that would
        # close its menus, or switch to its layout for phones.
        async with self._tab.held_still():
            return await self._screenshot(clip=area, captureBeyondViewport=True)

    async def _screenshot(self, **beyond: object) -> bytes:
        exposure = self._tab.session.send("Page.captureScreenshot", {"optimizeForSpeed": True, **beyond})
        self._tab.exposure = exposure
        if beyond and self._visit.viewport.mobile:
            # Chromium forgets the touch screen as such a picture begins, and again as it ends.
            self._tab.emulate_touch()
            exposure.add_done_callback(lambda _: self._tab.emulate_touch())
        answer = await exposure
        return base64.b64decode(answer["data"])
