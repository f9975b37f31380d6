"""The capture node: takes shots from the queue, as many at once as it has slots."""

import asyncio
import contextlib
import logging

from evalfarm.core.errors import BrowserMissing, CaptureVoid, LedgerDown
from evalfarm.core.ledger.link import Link, open_link
from evalfarm.core.ledger.members import Member
from evalfarm.core.lifecycle import Lifecycle
from evalfarm.core.outcomes import rule
from evalfarm.core.queues import Queue
from evalfarm.core.routes import Routes
from evalfarm.core.settings import Settings
from evalfarm.core.shots.claims import Claim
from evalfarm.core.shots.reports import Result
from evalfarm.core.store import open_store
from evalfarm.core.tasks import alongside, first_of
from evalfarm.errors import CaptureFailed
from evalfarm_capture import metrics
from evalfarm_capture.browsers import Browsers
from evalfarm_capture.shot import Shot
from evalfarm_capture.streams import StreamPool

_log = logging.getLogger(__name__)

_RESULTS = {None: "saved", rule(CaptureFailed()).cause: "failed", rule(CaptureVoid()).cause: "void"}


async def serve(settings: Settings, lifecycle: Lifecycle) -> None:
    async with contextlib.AsyncExitStack() as stack:
        link = await stack.enter_async_context(open_link(settings))
        routes = await stack.enter_async_context(Routes(settings))
        streams = await stack.enter_async_context(contextlib.aclosing(StreamPool(routes)))
        browsers = Browsers(settings)
        stack.push_async_callback(browsers.close)
        if settings.capture_browser and settings.sandbox == "kubernetes" and not settings.private:
            await browsers.start()  # a pod whose browser does not start must not look ready
        elif settings.capture_browser and settings.browser_ahead:
            await stack.enter_async_context(alongside(_start_quietly(browsers)))
        await Node(link, browsers, streams).run(lifecycle)


async def _start_quietly(browsers: Browsers) -> None:
    with contextlib.suppress(BrowserMissing, CaptureVoid):  # the first shot tries again, and says why
        await browsers.start()


class Node:
    def __init__(self, link: Link, browsers: Browsers, streams: StreamPool) -> None:
        self._link = link
        self._settings = link.settings
        self._browsers = browsers
        self._streams = streams
        self._store = open_store(link.settings)
        self._slots = asyncio.Semaphore(link.settings.capture_slots)
        self._shots: set[asyncio.Task[None]] = set()
        self._out_of_time = asyncio.Event()

    async def run(self, lifecycle: Lifecycle) -> None:
        metrics.SLOTS.set(self._settings.capture_slots)
        metrics.SLOTS_IN_USE.set_function(lambda: len(self._shots))
        member = Member(self._link, "captures", lambda: (self._settings.capture_slots, len(self._shots)))
        async with asyncio.TaskGroup() as shots:
            async with member.present():
                lifecycle.ready.set()
                await first_of(lifecycle.stop.wait(), self._take_hints(shots))
            if self._shots:
                await asyncio.wait(self._shots, timeout=self._settings.drain)
            self._out_of_time.set()

    async def _take_hints(self, shots: asyncio.TaskGroup) -> bool:
        with contextlib.closing(Queue(self._link, "captures")) as queue:
            while True:
                await self._slots.acquire()
                shot = shots.create_task(self._serve(await queue.receive()))
                self._shots.add(shot)
                shot.add_done_callback(self._shots.discard)
                shot.add_done_callback(lambda _: self._slots.release())

    async def _serve(self, ticket: str) -> None:
        try:
            if claim := await Claim.take(self._link, ticket):
                metrics.STAGE.labels("queue").observe(claim.queued_seconds)
                await self._shoot(claim)
        except LedgerDown as error:
            _log.warning("left a shot to its worker: %s", error)
        except Exception:
            _log.exception("could not take a shot; its worker will ask again")

    async def _shoot(self, claim: Claim) -> None:
        async with contextlib.AsyncExitStack() as cleanup, alongside(claim.keep()):
            shot = Shot(claim, self._browsers, self._streams.to(claim.job.relay), self._store)

            async def given_up() -> Result:
                await first_of(claim.lost.wait(), self._out_of_time.wait())
                return shot.failure(CaptureVoid("the capture node was stopped"))

            result = await first_of(shot.take(cleanup), given_up())
            ending = "not_ready" if result.not_ready else _RESULTS.get(result.cause, "error")
            fate = await claim.finish(result)
        metrics.CAPTURES.labels("void" if fate == "refused" else ending).inc()
        if fate == "refused" or ending == "void":
            await shot.uploads.discard()
