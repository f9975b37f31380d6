"""One page in a browser context of its own, which serves one shot."""

import asyncio
import contextlib
import functools
import json
import re
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self

from evalfarm.core.capture_options import Viewport
from evalfarm.core.errors import CaptureVoid
from evalfarm.core.shots.job import Visit
from evalfarm.core.tasks import first_of, wait_for
from evalfarm.errors import CaptureFailed, UsageError
from evalfarm_capture.chromium import Chromium
from evalfarm_capture.devtools import Message, Refused, Session
from evalfarm_capture.journal import Journal
from evalfarm_capture.traffic import Traffic
from evalfarm_capture.tunnel import Tunnel

_SCRIPTS = Path(__file__).with_name("scripts")
_LIBRARY = ("elements", "settle", "arrivals", "panes", "backdrops", "reveal", "mask", "text")
_PHONE = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Mobile Safari/537.36"
)
#: How a page's process ends when something outside it, such as the kernel, ends it.
_NOT_THE_PAGES_DOING = ("killed", "failed to launch", "still running")


@functools.cache
def script(*names: str) -> str:
    return "\n".join((_SCRIPTS / f"{name}.js").read_text() for name in names)


@dataclass
class Document:
    loader: str
    url: str
    #: The browser shows an error page of its own in its place.
    unreachable: bool = False
    parsed_at: float | None = None
    loaded: bool = False
    reload_awaited: bool = False
    #: Our scripts' context, apart from the page's own.
    world: int | None = None


class Tab:
    def __init__(
        self, browser: Chromium, tunnel: Tunnel, context: str, target: str, session: Session
    ) -> None:
        self.browser = browser
        self.tunnel = tunnel
        self.context = context
        self.target = target
        self.session = session
        self.document = Document("", "about:blank")
        self.crash: Exception | None = None
        #: The latest picture that the browser was asked for.
        self.exposure: asyncio.Future[Message] | None = None
        self._changed = asyncio.Event()
        self._crashed = asyncio.Event()
        self._seed: tuple[str, str] | None = None
        self.traffic = Traffic(session, target, self._changed.set)
        self.journal = Journal(session, self.traffic.logged)
        session.on(
            {
                "Page.frameNavigated": self._navigated,
                "Page.navigatedWithinDocument": self._moved,
                "Page.domContentEventFired": self._parsed,
                "Page.loadEventFired": self._loaded,
                "Page.frameStoppedLoading": self._loaded,  # a cancelled navigation has no load event
                "Page.frameDetached": lambda event: self.traffic.forget_frame(event["frameId"]),
                "Page.windowOpen": lambda event: self.journal.console.add(f"popup: blocked {event['url']}"),
                "Page.javascriptDialogOpening": self._answer,
            }
        )

    @classmethod
    async def open(cls, browser: Chromium) -> Self:
        """A blank page that can reach nothing until its tunnel is bound."""
        root, tunnel = browser.pipe.root, await Tunnel.listen()
        try:
            # By default the browser goes to loopback addresses directly.
            proxy = {"proxyServer": tunnel.proxy, "proxyBypassList": "<-loopback>"}
            context = await root.send("Target.createBrowserContext", proxy)
            refusing = root.send("Browser.setDownloadBehavior", {"behavior": "deny", **context})
            target = await root.send("Target.createTarget", {"url": "about:blank", **context})
            attached = await root.send("Target.attachToTarget", {"flatten": True, **target})
            session = browser.pipe.attach(attached["sessionId"])
            tab = cls(browser, tunnel, context["browserContextId"], target["targetId"], session)
            await asyncio.gather(
                refusing,
                session.send("Page.enable"),
                session.send("Runtime.enable"),
                # Or every `Error` would get a second stack, and React makes one per element in development.
                session.send("Runtime.setMaxCallStackSizeToCapture", {"size": 0}),
                session.send("Log.enable"),
                session.send("Emulation.setFocusEmulationEnabled", {"enabled": True}),
                tab._resize(Viewport()),
            )
        except BaseException:
            await tunnel.close()
            raise
        return tab

    async def close(self) -> None:
        self.browser.pipe.root.post("Target.disposeBrowserContext", {"browserContextId": self.context})
        self.browser.pipe.detach(self.session)
        await self.tunnel.close()

    async def prepare(self, visit: Visit) -> None:
        """Sets the window, and what a signed-in visitor's browser would hold."""
        if visit.viewport != Viewport(full_page=visit.viewport.full_page):
            await self._resize(visit.viewport)
        if visit.viewport.mobile:
            agent = _PHONE.format(re.sub(r"^\D*", "", self.browser.version))
            await self.session.send("Emulation.setUserAgentOverride", {"userAgent": agent})
            self.emulate_touch()
        for cookie in visit.cookies:
            fields = cookie.model_dump(exclude={"http_only", "same_site"})
            fields |= {"url": visit.origin, "httpOnly": cookie.http_only, "sameSite": cookie.same_site}
            try:
                given = {name: value for name, value in fields.items() if value is not None}
                await self.session.send("Network.setCookies", {"cookies": [given]})
            except Refused:
                raise UsageError(
                    f'the browser refused the cookie "{cookie.name}"; check its size and its attributes'
                ) from None
        if visit.local_storage:
            source = f"{script('seed')}({json.dumps(visit.origin)}, {json.dumps(visit.local_storage)})"
            added = await self.session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
            self._seed = visit.origin, added["identifier"]

    def emulate_touch(self) -> None:
        for enabled in (False, True):  # Chromium acts only on a change
            self.session.post("Emulation.setTouchEmulationEnabled", {"enabled": enabled})

    @property
    def navigating(self) -> bool:
        """Another document is on its way."""
        return any(
            loader != self.document.loader and loader in self.traffic.in_flight
            for loader in self.traffic.documents
        )

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Waits for the page's state to meet a condition, and says whether it did in time."""
        deadline = None if seconds is None else asyncio.get_running_loop().time() + seconds
        while not condition():
            self._changed.clear()
            if deadline is None:
                await self._changed.wait()
            elif not await wait_for(self._changed, deadline - asyncio.get_running_loop().time()):
                return False
        return True

    async def evaluate(self, expression: str) -> Any:
        """Runs JavaScript beside `scripts/`, where the page's own can neither see nor change it."""
        document = self.document
        if document.world is None:
            made = await self.session.send("Page.createIsolatedWorld", {"frameId": self.target})
            document.world = made["executionContextId"]
            self.session.post(
                "Runtime.evaluate", {"expression": script(*_LIBRARY), "contextId": document.world}
            )
        answer = await self.session.send(
            "Runtime.evaluate",
            {
                "expression": expression,
                "contextId": document.world,
                "awaitPromise": True,
                "returnByValue": True,
            },
        )
        if details := answer.get("exceptionDetails"):
            problem = details.get("exception", {}).get("description", details["text"])
            raise (RuntimeError if document is self.document else Refused)(f"a page script threw {problem}")
        return answer["result"].get("value")

    @contextlib.asynccontextmanager
    async def held_still(self) -> AsyncIterator[None]:
        """Pauses the page in the debugger: its timers and events wait, and it can still be drawn."""
        paused = asyncio.Event()
        self.session.on({"Debugger.paused": lambda _: paused.set()})
        self.session.post("Debugger.enable")
        # It is answered without a pause if the page navigates meanwhile.
        stop = self.session.send("Runtime.evaluate", {"expression": "debugger"})
        stop.add_done_callback(lambda _: paused.set())
        try:
            await paused.wait()
            yield
        finally:
            self.session.post("Debugger.disable")

    async def breaks(self) -> NoReturn:
        """Waits until the page's process, the browser or the route ends, and raises what that means."""
        await first_of(self._crashed.wait(), self.browser.pipe.closed.wait(), self.tunnel.breaks())
        raise self.crash or CaptureVoid("the browser ended")

    async def responds(self, seconds: float) -> bool:
        """False if the page's own scripts keep it from answering."""
        with contextlib.suppress(TimeoutError, Refused):
            async with asyncio.timeout(seconds):
                await self.session.send("Runtime.evaluate", {"expression": "0"})
                return True
        return False

    async def verify(self) -> None:
        """Raises if something outside the page has had a hand in what it shows, or in how it failed."""
        await self.tunnel.verify()
        self.traffic.verify()
        if self.crash:
            raise self.crash

    def crashed(self, status: str) -> None:
        if status in _NOT_THE_PAGES_DOING:
            self.crash = CaptureVoid(f"the page's process was lost ({status})")
        else:
            self.crash = CaptureFailed("the page crashed its tab, as one does that runs out of memory")
        self._crashed.set()

    def _resize(self, viewport: Viewport) -> "asyncio.Future[Message]":
        size = {"width": viewport.width, "height": viewport.height}
        screen = {"screenWidth": viewport.width, "screenHeight": viewport.height}
        return self.session.send(
            "Emulation.setDeviceMetricsOverride",
            {**size, **screen, "deviceScaleFactor": 1, "mobile": viewport.mobile},
        )

    def _navigated(self, event: Message) -> None:
        frame = event["frame"]
        if frame["id"] != self.target:
            return
        url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
        self.document = Document(frame["loaderId"], url, unreachable="unreachableUrl" in frame)
        self.traffic.keep_only(frame["loaderId"])
        if self._seed and frame["url"].startswith(f"{self._seed[0]}/"):
            # From here on the storage is the app's: one that signs out must stay signed out.
            self.session.post("Page.removeScriptToEvaluateOnNewDocument", {"identifier": self._seed[1]})
            self._seed = None
        self._changed.set()

    def _moved(self, event: Message) -> None:
        if event["frameId"] == self.target:
            self.document.url = event["url"]

    def _parsed(self, _: Message) -> None:
        self.document.parsed_at = time.monotonic()
        self.traffic.watch()
        self._changed.set()

    def _loaded(self, event: Message) -> None:
        if event.get("frameId", self.target) == self.target:
            self.document.loaded = True
            if self.traffic.looked_away:
                self.traffic.watch()
            self._changed.set()

    def _answer(self, event: Message) -> None:
        self.journal.console.add(f"{event['type']}: {event['message']}")
        self.session.post(
            "Page.handleJavaScriptDialog", {"accept": True, "promptText": event.get("defaultPrompt", "")}
        )
