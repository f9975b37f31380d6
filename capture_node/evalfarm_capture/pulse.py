"""Telling a page that hangs from a browser that does, and mending the latter."""

import asyncio
import contextlib
import os
import signal

from evalfarm.core.errors import CaptureVoid
from evalfarm_capture import metrics
from evalfarm_capture.browsers import Tabs
from evalfarm_capture.chromium import Chromium
from evalfarm_capture.devtools import Refused
from evalfarm_capture.tab import Tab

_ANSWER_SECONDS = 10
_RESPONSE_SECONDS = 1
_DRAWING_SECONDS = 30


async def check_browser(browser: Chromium) -> None:
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            await browser.pipe.root.send("Browser.getVersion")
    except TimeoutError:
        browser.kill()
        raise CaptureVoid("the browser hung") from None


async def check_graphics(tabs: Tabs) -> None:
    """An endless WebGL shader on one page stops the drawing of every page, even of a blank one."""
    resets = tabs.resets
    async with tabs.use() as blank:
        with contextlib.suppress(TimeoutError, Refused):
            async with asyncio.timeout(_ANSWER_SECONDS):
                await blank.evaluate("nextFrame()")
                await blank.session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
                return
    if tabs.resets == resets:
        tabs.resets += 1
        metrics.BROWSER_RESTARTS.inc()
        for process in (await tabs.browser.pipe.root.send("SystemInfo.getProcessInfo"))["processInfo"]:
            if process["type"] == "GPU":
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process["id"], signal.SIGKILL)  # Chromium starts another


async def let_it_draw(tabs: Tabs, tab: Tab) -> None:
    """A page that is ready and responsive has done its part, however long the browser takes over it."""
    exposure, resets = tab.exposure, tabs.resets
    if not exposure or exposure.done() or not await tab.responds(_RESPONSE_SECONDS):
        return
    await check_graphics(tabs)
    if tabs.resets == resets:
        await asyncio.wait([exposure], timeout=_DRAWING_SECONDS)
        if not exposure.done():
            raise CaptureVoid("the browser did not finish the picture")
        await asyncio.sleep(_RESPONSE_SECONDS)  # for the shot to end
