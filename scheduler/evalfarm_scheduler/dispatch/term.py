"""One term of the lead. It starts from what Redis and the store hold, and ends at the first doubt."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from evalfarm.core import layout
from evalfarm.core.errors import LedgerDown, StoreDown
from evalfarm.core.events import Ended, Line
from evalfarm.core.ledger.lead import Ending, Lead, LeadLost, Survey
from evalfarm.core.plan import Plan
from evalfarm.core.queues import Queue
from evalfarm.core.records.run import RunRecord, Status
from evalfarm.core.tasks import task_group, wait_for
from evalfarm.usage import Usage
from evalfarm_scheduler import metrics
from evalfarm_scheduler.dispatch.agenda import Agenda
from evalfarm_scheduler.dispatch.finishing import tidy, write_record
from evalfarm_scheduler.dispatch.reconciler import Reconciler
from evalfarm_scheduler.dispatch.settling import settle, take_up
from evalfarm_scheduler.dispatch.turns import take_turns, why_waiting
from evalfarm_scheduler.dispatch.waits import Waits
from evalfarm_scheduler.farm import Farm

_log = logging.getLogger(__name__)

_ROUND_SECONDS = 1.0
#: A round writes one file of the journal per run, so a busy farm lets results gather between rounds.
_PAUSE_SECONDS_PER_JOB = 0.0002
_LONGEST_PAUSE_SECONDS = 0.2
_RETRY_SECONDS = 3.0


class Term:
    _tasks: asyncio.TaskGroup
    _bell: asyncio.Event

    def __init__(self, farm: Farm, lead: Lead, queue: Queue, reconciler: Reconciler) -> None:
        self._farm = farm
        self._lead = lead
        self._queue = queue
        self._reconciler = reconciler
        self._runs: dict[str, Agenda] = {}
        #: The runs that are being taken up or ended, away from the rounds, because that can be slow.
        self._chores: dict[str, asyncio.Task[Agenda | None]] = {}
        self._waits = Waits()
        #: Per run, the last error that held it up.
        self._told: dict[str, str] = {}
        self._steady_since = self._last_round = time.monotonic()

    async def run(self) -> None:
        """Ends only with an error."""
        with self._farm.bells.listening("dispatch") as self._bell:
            async with task_group() as self._tasks:
                for chore in (self._keep_lead(), self._reconciler.resend(), self._reconciler.patrol()):
                    self._tasks.create_task(chore)
                while True:
                    self._bell.clear()
                    await self._round()
                    busy = sum(len(run.in_flight) for run in self._runs.values())
                    await asyncio.sleep(min(busy * _PAUSE_SECONDS_PER_JOB, _LONGEST_PAUSE_SECONDS))
                    await wait_for(self._bell, min(_ROUND_SECONDS, self._farm.link.beat_seconds))

    async def _keep_lead(self) -> None:
        while True:
            await asyncio.sleep(self._farm.link.beat_seconds / 2)
            await self._lead.keep()

    async def _round(self) -> None:
        survey = await self._survey()
        for run_id in survey.runs.keys() - self._runs.keys() - self._chores.keys():
            self._start_chore(run_id, partial(self._take_up, run_id))
        runs = list(self._runs.values())
        for run in runs:
            run.cancelled |= survey.runs.get(run.id, False)
        free_slots = survey.workers.slots - survey.in_flight + await self._settle(survey.endings)

        spending = await self._lead.spending() if any(run.has_budget for run in runs) else {}
        for run in runs:
            run.running_spend = spending.get(run.id, Usage())
            if run.halted and run.in_flight:
                for job in await self._lead.withdraw(run.id):
                    run.land(job)
                    free_slots += 1

        if jobs := take_turns(runs, free_slots, self._farm.settings.agent_limits):
            await self._lead.release(jobs)
            await self._queue.send([job.key for job in jobs])

        metrics.RUNS.set(len(runs))
        metrics.WAITING.set(sum(run.waiting for run in runs if not run.halted))
        for run in runs:
            run.advance()
            if status := run.ending:
                del self._runs[run.id]
                self._start_chore(run.id, partial(self._finish, run, status))
        reasons = why_waiting(list(self._runs.values()), survey.workers, self._farm.settings.agent_limits)
        for run_id, reason in self._waits.news(reasons, time.monotonic()):
            await self._lead.announce(run_id, Line(type="note", text=reason))

    async def _survey(self) -> Survey:
        for run_id, chore in list(self._chores.items()):
            if chore.done():
                del self._chores[run_id]
                if run := chore.result():
                    self._runs[run_id] = run
        # Workers could not renew while Redis was away, so after any gap they get a whole lease to do so.
        now, lease = time.monotonic(), self._farm.settings.lease
        if now - self._last_round > lease / 2:
            self._steady_since = now
        self._last_round = now
        survey = await self._lead.survey(expire_leases=now - self._steady_since > lease)
        all_known = not self._chores and survey.runs.keys() <= self._runs.keys()
        if all_known and survey.in_flight != sum(len(run.in_flight) for run in self._runs.values()):
            raise LeadLost("Redis has lost some of its last writes")
        return survey

    async def _settle(self, endings: list[Ending]) -> int:
        """Gives how many slots that freed."""
        by_run = defaultdict(list)
        for ending in endings:
            if ending.run in self._runs:
                by_run[ending.run].append(ending)
        for run_id, ended in by_run.items():
            await self._insist(
                run_id, partial(settle, self._farm.store, self._lead, self._runs[run_id], ended)
            )
        return sum(map(len, by_run.values()))

    def _start_chore(self, run_id: str, chore: Callable[[], Awaitable[Agenda | None]]) -> None:
        self._chores[run_id] = self._tasks.create_task(self._insist(run_id, chore))
        self._chores[run_id].add_done_callback(lambda _: self._bell.set())

    async def _insist(self, run_id: str, action: Callable[[], Awaitable[Agenda | None]]) -> Agenda | None:
        """Repeats an action until the store takes it, and tells the run's clients what it waits for.

        A private farm gives up in the end, so that its command does not hang on a full disk.
        """
        settings = self._farm.settings
        deadline = time.monotonic() + settings.patience
        while True:
            try:
                return await action()
            except (LedgerDown, LeadLost):
                raise
            except Exception as error:
                if settings.private and time.monotonic() > deadline:
                    raise
                if self._told.get(run_id) != str(error):
                    self._told[run_id] = str(error)
                    _log.log(
                        logging.INFO if isinstance(error, StoreDown) else logging.ERROR,
                        "run %s is held up: %s",
                        run_id,
                        error,
                        exc_info=not isinstance(error, StoreDown),
                    )
                    await self._lead.open_run(run_id, restored=True, pins={})
                    await self._lead.announce(run_id, Line(type="note", text=f"waiting, because {error}"))
                await asyncio.sleep(_RETRY_SECONDS)

    async def _take_up(self, run_id: str) -> Agenda | None:
        farm = self._farm
        order = await farm.order(run_id)
        record = await farm.finished(run_id, RunRecord)
        if order and not (record and record.round >= order.round):
            plan = await farm.store.load(layout.plan(run_id), Plan)
            return await take_up(farm.store, self._lead, farm.runs, order, plan)
        if record:  # a scheduler died while it was ending the run
            await farm.history.save(record)
            await self._close(record)
        else:
            await self._lead.close_run(run_id, None)
        return None

    async def _finish(self, run: Agenda, status: Status) -> None:
        await self._close(await write_record(self._farm.history, run.progress, status))

    async def _close(self, record: RunRecord) -> None:
        if any(attempt.abandoned or attempt.outcome == "error" for attempt in record.attempts):
            await self._reconciler.reclaim_sandboxes()
        await tidy(self._farm.store, record)
        await self._lead.close_run(record.id, Ended(status=record.status))
        self._told.pop(record.id, None)
