"""The browser pool: one Chromium, started when it is first needed, and fresh tabs made ahead of need."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from evalfarm.core.errors import BrowserMissing, CaptureVoid
from evalfarm.core.settings import Settings
from evalfarm.core.tasks import cancel
from evalfarm_capture import metrics
from evalfarm_capture.chromium import Chromium, launch
from evalfarm_capture.devtools import Message, Refused
from evalfarm_capture.provisioning import download_browser, find_browser
from evalfarm_capture.tab import Tab

Say = Callable[[str], Awaitable[None]]

_log = logging.getLogger(__name__)

_OPEN_SECONDS = 60


class Tabs:
    """The tabs of one Chromium."""

    def __init__(self, browser: Chromium, spares: int) -> None:
        self.browser = browser
        #: How often the graphics process, which all tabs share, has hung and been replaced.
        self.resets = 0
        self._open: dict[str, Tab] = {}
        self._spares: deque[asyncio.Task[Tab]] = deque()
        browser.pipe.root.on({"Target.targetCreated": self._created, "Target.targetCrashed": self._crashed})
        browser.pipe.root.post("Target.setDiscoverTargets", {"discover": True})
        for _ in range(spares):
            self._make_spare()

    @contextlib.asynccontextmanager
    async def use(self) -> AsyncIterator[Tab]:
        """A tab that no page has been in. Its successor is made afterwards, so as not to slow this shot."""
        tab = await self._take()
        try:
            yield tab
        finally:
            await self._close(tab)
            if not self.browser.pipe.closed.is_set():
                self._make_spare()

    async def close(self) -> None:
        await cancel(*self._spares)
        for tab in list(self._open.values()):
            await self._close(tab)

    async def _take(self) -> Tab:
        while True:
            if not self._spares:
                self._make_spare()
            spare = self._spares.popleft()
            try:
                async with asyncio.timeout(_OPEN_SECONDS):
                    tab = await spare
            except (TimeoutError, Refused) as error:
                self.browser.kill()
                raise CaptureVoid(f"the browser could not open a tab: {error!r}") from error
            if not tab.crash:
                return tab
            await self._close(tab)

    def _make_spare(self) -> None:
        async def make() -> Tab:
            tab = await Tab.open(self.browser)
            self._open[tab.context] = tab
            return tab

        self._spares.append(asyncio.create_task(make()))

    async def _close(self, tab: Tab) -> None:
        if self._open.pop(tab.context, None):
            await tab.close()

    def _created(self, event: Message) -> None:
        """Closes the popups that get past the blocker, as those that a click opens do in a full Chromium."""
        target = event["targetInfo"]
        tab = self._open.get(target.get("browserContextId", ""))
        if tab and target["type"] == "page" and target["targetId"] != tab.target:
            self.browser.pipe.root.post("Target.closeTarget", {"targetId": target["targetId"]})

    def _crashed(self, event: Message) -> None:
        for tab in self._open.values():
            if tab.target == event["targetId"]:
                tab.crashed(event["status"])


class Browsers:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._starting = asyncio.Lock()
        self._running = contextlib.AsyncExitStack()
        self._tabs: Tabs | None = None

    async def start(self, say: Say | None = None) -> Tabs:
        """Starts the browser unless it runs. It is downloaded only when there is someone to tell."""
        async with self._starting:
            if self._tabs and self._tabs.browser.pipe.closed.is_set():
                _log.warning("the browser ended; starting another")
                metrics.BROWSER_RESTARTS.inc()
                await self.close()
            if not self._tabs:
                program = find_browser(self.settings) or await self._download(say)
                # Playwright cannot clean up after a launch that is cancelled halfway.
                launching = asyncio.create_task(self._launch(program))
                try:
                    return await asyncio.shield(launching)
                finally:
                    await asyncio.gather(launching, return_exceptions=True)
            return self._tabs

    async def close(self) -> None:
        self._tabs = None
        await self._running.aclose()

    async def _launch(self, program: Path) -> Tabs:
        browser = await self._running.enter_async_context(launch(program, self.settings))
        # A private farm may never need more than one, and adds a spare for each that it lacked.
        self._tabs = Tabs(browser, 1 if self.settings.private else self.settings.capture_slots)
        self._running.push_async_callback(self._tabs.close)
        return self._tabs

    async def _download(self, say: Say | None) -> Path:
        if say is None:
            raise BrowserMissing("there is no Chromium on PATH; install one, or name one in EVALFARM_BROWSER")
        return await download_browser(say, self.settings.environ)
