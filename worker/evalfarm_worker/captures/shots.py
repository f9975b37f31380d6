"""Getting one capture's result: polling, a shot, and another if the farm spoiled that one."""

import asyncio
import time

from evalfarm.core.errors import CaptureVoid, JourneyInterrupted
from evalfarm.core.outcomes import MAX_SHOTS, revive, rule
from evalfarm.core.shots.job import ShotJob
from evalfarm.core.shots.reports import Result
from evalfarm_worker.captures.errand import Errand
from evalfarm_worker.captures.names import Names
from evalfarm_worker.captures.polling import App
from evalfarm_worker.current_try import Try

_NOT_READY_SECONDS = 0.25
_VOID = rule(CaptureVoid()).cause


class Shots:
    def __init__(self, this: Try, names: Names) -> None:
        self._this = this
        self._names = names
        #: Their apps are not polled again unless the browser finds them gone.
        self._ports_seen_up: set[int] = set()
        self._charged_at = 0.0

    async def take(self, job: ShotJob, app: App) -> Result:
        """A result with a picture, or with a failure that is not the farm's to mend by another shot."""
        port, pause, voided = job.visit.port, 0.0, 0
        while True:
            await (app.check_process() if port in self._ports_seen_up else app.answers(after=pause))
            self._ports_seen_up.add(port)
            try:
                result = await self._shoot(job, app)
            except CaptureVoid as error:
                voided += 1
                if voided == MAX_SHOTS:
                    raise CaptureVoid(
                        f"{job.name} was void {MAX_SHOTS} times, the last because {error}"
                    ) from None
                self._this.note(f"retrying {job.name} (shot {voided + 1} of {MAX_SHOTS}): {error}")
                with self._this.clock.paused():
                    await asyncio.sleep(voided * self._this.resources.link.beat_seconds / 4)
                pause = 0
            else:
                if not result.not_ready:
                    return result
                app.trouble, pause = str(result.record.failure), _NOT_READY_SECONDS
            self._ports_seen_up.discard(port)

    async def _shoot(self, job: ShotJob, app: App) -> Result:
        this, result = self._this, None
        # A little over the attempt's own time, so that its timeout is the one that is named.
        left = min(app.timeout - app.clock.seconds, this.options.timeout - this.clock.seconds + 0.5)
        errand = Errand(
            this, job.model_copy(update={"stem": self._names.stem(job.name), "seconds_left": left})
        )
        try:
            with this.clock.paused():
                result = await errand.run()
            if result.cause == _VOID:
                raise revive(_VOID, str(result.record.failure))
        except CaptureVoid as error:
            if errand.sent_input:
                raise JourneyInterrupted(f"the journey of {job.name} had sent input when {error}") from None
            raise
        finally:
            if result is None or result.files or result.cause == _VOID:
                self._names.spoil(job.name)
        app.clock.charge(result.seconds)
        # Shots that ran side by side took their time only once.
        now = time.monotonic()
        this.clock.charge(min(result.seconds, now - self._charged_at))
        self._charged_at = now
        return result
