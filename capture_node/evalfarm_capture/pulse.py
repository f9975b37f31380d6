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

_ANSWER_SECONDS = 10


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
