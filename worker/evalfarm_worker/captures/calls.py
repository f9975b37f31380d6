"""`c.capture`, and reading a capture back."""

from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from evalfarm.core import layout
from evalfarm.core.capture_options import Viewport
from evalfarm.core.models import journey_model
from evalfarm.core.outcomes import revive
from evalfarm.core.records.attempt import PAGES_PATH
from evalfarm.core.records.capture import CaptureRecord, PageReport
from evalfarm.core.shots.job import Instruction, ShotJob, Until, Visit
from evalfarm.core.shots.reports import Result
from evalfarm.core.values import Timeout
from evalfarm.errors import BrowserDisabled, CaptureFailed, UsageError
from evalfarm_worker.captures import lines
from evalfarm_worker.captures.arguments import Cookies, PagePath, Storage, resolve_viewport
from evalfarm_worker.captures.names import Names, default_name
from evalfarm_worker.captures.polling import App
from evalfarm_worker.captures.shots import Shots
from evalfarm_worker.commands import Commands, Port
from evalfarm_worker.current_try import Handler, Try, eval_call

_PAGES: TypeAdapter[dict[str, PageReport]] = TypeAdapter(dict[str, PageReport], config={"defer_build": True})


class Captures:
    def __init__(self, this: Try, commands: Commands) -> None:
        self.calls: dict[str, Handler] = {"capture": self.capture, "read_capture": self.read_capture}
        self._this = this
        self._commands = commands
        self._names = Names()
        self._shots = Shots(this, self._names)
        self._pages: dict[str, PageReport] = {}

    @eval_call
    async def capture(
        self,
        *,
        port: Port,
        process: str | None,
        name: str | None,
        path: PagePath,
        wait: Until,
        viewport: Viewport | None,
        timeout: Timeout | None,
        instructions: Annotated[list[Instruction], Field(max_length=200)],
        model: str | None,
        mask: Annotated[list[str], Field(max_length=200)],
        cookies: Cookies,
        local_storage: Storage,
        baseline: Annotated[bool, Field(strict=True)],
    ) -> dict[str, Any]:
        this, options = self._this, self._this.options.capture
        self._check_switches()
        timeout = timeout or options.timeout
        waits = [until for until in (wait, *(step.wait for step in instructions)) if isinstance(until, float)]
        if sum(waits) >= timeout:
            raise UsageError("the capture's waits take up all of its timeout; give it a longer timeout=")
        visit = Visit(
            port=port,
            path=path,
            wait=wait,
            viewport=resolve_viewport(options.viewport, viewport),
            instructions=[Instruction(goal=this.redact(s.goal)) if s.goal else s for s in instructions],
            model=journey_model(this.options, model) if any(step.goal for step in instructions) else None,
            mask=mask,
            cookies=cookies,
            local_storage=local_storage,
        )
        name = default_name(this.redact(path)) if name is None else name
        job = ShotJob(
            relay=this.sandbox.relay,
            visit=visit,
            name=name,
            folder=this.key(""),
            stem=name,
            timeout=timeout,
            seconds_left=timeout,
            baseline=layout.baseline(this.plan.project, this.cell.key, name) if baseline else None,
            tolerances=options,
        )
        self._names.take(name)
        try:
            record = await self._take(job, App(this, self._commands, visit, process, timeout))
        except BaseException:
            self._names.release(name)
            raise
        facts = record.model_dump(include={"name", "url", "status", "width", "height", "truncated"})
        return {**facts, **self._pages[name].model_dump()}

    @eval_call
    async def read_capture(self, *, name: str) -> bytes:
        for artifact in self._this.artifacts:
            if artifact.name == name:
                with self._this.clock.paused():
                    return await self._this.resources.store.get(self._this.key(artifact.path))
        raise UsageError(f'this attempt has no capture named "{name}"')

    def _check_switches(self) -> None:
        if not self._this.options.capture.browser:
            raise BrowserDisabled("c.capture needs a browser, and the option capture.browser is false")
        if not self._this.settings.capture_browser:
            raise BrowserDisabled("c.capture needs a browser, and the farm has EVALFARM_CAPTURE_BROWSER=0")

    async def _take(self, job: ShotJob, app: App) -> CaptureRecord:
        this, result = self._this, None
        try:
            result = await self._shots.take(job, app)
            if result.cause:
                error = revive(result.cause, this.redact(str(result.record.failure)))
                if isinstance(error, CaptureFailed):
                    await app.check_process()  # its exit says more than what the browser saw of it
                raise error
        except Exception as error:
            result = result or Result(record=CaptureRecord(name=job.name, url=job.visit.url))
            self._keep(result, this.excerpt(str(error)))
            if isinstance(error, CaptureFailed):
                await this.sandbox.verify()  # the body may catch this, and must not for a lost sandbox
                raise CaptureFailed(f'capture "{job.name}": {this.redact(str(error))}') from None
            raise
        record = self._keep(result, None)
        assert result.picture
        this.artifacts.append(result.picture)
        this.note(lines.saved(record, result.picture.path))
        if record.baseline:
            this.checks.append(lines.baseline_check(job.name, record.baseline, this.run_id))
            this.note(lines.compared(job.name, record.baseline))
        return record

    def _keep(self, result: Result, failure: str | None) -> CaptureRecord:
        """Records what the browser saw, with the secrets blanked, in place of a failure of the same name."""
        this, redact, page = self._this, self._this.redact, result.page
        steps = [
            step.model_copy(
                update={key: redact(getattr(step, key)) for key in ("goal", "detail", "reasoning")}
            )
            for step in result.record.steps
        ]
        record = result.record.model_copy(
            update={"url": redact(result.record.url), "steps": steps, "failure": failure}
        )
        this.captures[:] = [*(other for other in this.captures if other.name != record.name), record]
        this.files += result.files
        self._pages[record.name] = PageReport(
            text=redact(page.text),
            console=list(map(redact, page.console)),
            page_errors=list(map(redact, page.page_errors)),
            failed_requests=list(map(redact, page.failed_requests)),
        )
        this.attach(PAGES_PATH, _PAGES.dump_json(self._pages), "application/json")
        return record
