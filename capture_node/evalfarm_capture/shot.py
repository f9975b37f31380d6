"""Takes one shot, from a fresh tab to the stored PNG."""

import contextlib
import logging
from typing import NoReturn

from evalfarm.core import outcomes
from evalfarm.core.errors import CaptureVoid, RouteDown
from evalfarm.core.records.capture import CaptureRecord, JourneyStep, PageReport
from evalfarm.core.shots.claims import Claim
from evalfarm.core.shots.reports import Result, Said
from evalfarm.core.store import Store
from evalfarm.core.tasks import first_of
from evalfarm.durations import describe
from evalfarm.errors import CaptureFailed, EvalfarmError, UsageError
from evalfarm_capture import pulse, waits
from evalfarm_capture.baselines import check_baseline
from evalfarm_capture.browsers import Browsers, Tabs
from evalfarm_capture.camera import Camera, Photo
from evalfarm_capture.controls import Controls
from evalfarm_capture.journal import clip
from evalfarm_capture.stopwatch import Stopwatch
from evalfarm_capture.streams import Streams
from evalfarm_capture.tab import Tab
from evalfarm_capture.uploads import Uploads

_log = logging.getLogger(__name__)

_GRAPHICS_HUNG = "the browser's graphics hung, as an endless WebGL shader on any page makes them"


class Shot:
    def __init__(self, claim: Claim, browsers: Browsers, streams: Streams, store: Store) -> None:
        self.uploads = Uploads(store, claim.job.folder)
        self._claim = claim
        self._job = claim.job
        self._visit = claim.job.visit
        self._browsers = browsers
        self._streams = streams
        self._store = store
        self._stopwatch = Stopwatch()
        self._steps: list[JourneyStep] = []
        self._tab: Tab | None = None
        self._timed_out = False
        self._goal: str | None = None
        self._waiting_for = self._visit.wait

    async def take(self, cleanup: contextlib.AsyncExitStack) -> Result:
        """The tab is left to `cleanup`, so that the worker need not wait for it to close."""
        try:
            with self._stopwatch.timing("open"):
                tabs = await self._browsers.start(lambda line: self._claim.report(Said(text=line)))
                self._tab = tab = await cleanup.enter_async_context(tabs.use())
            return await self._keep(await self._photograph(tabs, tab))
        except Exception as error:
            return self.failure(error)

    def failure(self, error: Exception) -> Result:
        if isinstance(error, RouteDown):
            error = CaptureVoid(f"the route to the sandbox broke: {error}")
        elif not isinstance(error, EvalfarmError):
            _log.error("a shot met a bug", exc_info=error)
            error = CaptureVoid(f"the capture node met an error of its own, which its log shows: {error!r}")
        record = CaptureRecord(
            name=self._job.name, url=self._visit.url, failure=clip(str(error), 20_000), steps=self._steps
        )
        not_ready = isinstance(error, waits.NotReady)
        return self._result(record, "", cause=outcomes.rule(error).cause, not_ready=not_ready)

    async def _photograph(self, tabs: Tabs, tab: Tab) -> Photo:
        tab.tunnel.bind(self._streams)
        resets = tabs.resets
        try:
            photo = await first_of(tab.breaks(), self._browse(tab), self._time_limit(tabs, tab))
        except (CaptureFailed, UsageError):
            # The app or the eval is blamed only once the farm has been seen to work.
            await pulse.check_browser(tab.browser)
            if self._timed_out and tabs.resets == resets:
                await pulse.check_graphics(tabs)
            if tabs.resets != resets:
                raise CaptureVoid(_GRAPHICS_HUNG) from None
            await self._streams.probe()
            await tab.verify()
            raise
        if tabs.resets != resets and photo.has_canvas:
            raise CaptureVoid(_GRAPHICS_HUNG)
        await tab.verify()
        return photo

    async def _browse(self, tab: Tab) -> Photo:
        with self._stopwatch.timing("load"):
            await tab.prepare(self._visit)
            await waits.open_page(tab, self._visit)
        with self._stopwatch.timing("wait"):
            await waits.wait(tab, self._visit.wait)
        if self._visit.instructions:
            with self._stopwatch.timing("journey"):
                await self._follow_instructions(tab)
        with self._stopwatch.timing("shoot"):
            return await Camera(tab, self._visit).shoot()

    async def _follow_instructions(self, tab: Tab) -> None:
        async with contextlib.AsyncExitStack() as stack:
            if self._visit.model:
                controls = Controls(tab, self._claim, self._stopwatch, self.uploads, self._steps)
                with self._stopwatch.paused():
                    from evalfarm_capture.journeys import open_journey  # slow to import

                    journey = await stack.enter_async_context(
                        open_journey(controls, self._visit.model, self._browsers.settings.environ)
                    )
            for instruction in self._visit.instructions:
                self._goal = instruction.goal
                if instruction.wait is not None:
                    self._waiting_for = instruction.wait
                    await waits.wait(tab, instruction.wait)
                elif instruction.goal:
                    await journey.reach(instruction.goal)

    async def _time_limit(self, tabs: Tabs, tab: Tab) -> NoReturn:
        await self._stopwatch.run_for(self._job.seconds_left)
        doing = self._doing(tab)
        await pulse.let_it_draw(tabs, tab)
        self._timed_out = True
        raise CaptureFailed(f"the timeout of {describe(self._job.timeout)} ran out while {doing}")

    def _doing(self, tab: Tab) -> str:
        stage, pending = self._stopwatch.stage, tab.traffic.describe()
        if stage == "load":
            doing = "loading the page"
        elif stage == "shoot":
            doing = "taking the picture"
        elif self._goal:
            doing = f'following the goal "{self._goal}"'
        elif isinstance(self._waiting_for, str):
            doing = f"waiting for the page to {'go idle' if self._waiting_for == 'idle' else 'load'}"
        else:
            doing = f"waiting {describe(self._waiting_for)} after the load"
        if pending:
            doing += f"; still in flight: {pending}"
        elif stage == "load" and tab.traffic.looked_away:
            doing += '; wait="idle" would name any request that holds it up'
        elif stage in ("load", "shoot"):
            doing += "; no request was in flight, so a script may be keeping the page busy"
        return doing

    async def _keep(self, photo: Photo) -> Result:
        job, baseline = self._job, None
        if job.baseline:
            with self._stopwatch.timing("compare"):
                baseline = await check_baseline(job, photo.png, self._store, self.uploads)
        with self._stopwatch.timing("upload"):
            picture = await self.uploads.put(job.name, f"artifacts/{job.stem}.png", photo.png)
        width, height = photo.size
        record = CaptureRecord(
            name=job.name,
            url=photo.url,
            status=photo.status,
            width=width,
            height=height,
            truncated=photo.truncated,
            baseline=baseline,
            steps=self._steps,
        )
        return self._result(record, photo.text, picture=picture)

    def _result(self, record: CaptureRecord, text: str, **fields: object) -> Result:
        page = PageReport()
        if tab := self._tab:
            page = PageReport(
                text=text,
                console=list(tab.journal.console),
                page_errors=list(tab.journal.errors),
                failed_requests=list(tab.traffic.failed),
            )
        known = {
            "record": record,
            "page": page,
            "seconds": self._stopwatch.seconds,
            "files": self.uploads.files,
        }
        return Result.model_validate({**known, **fields})
