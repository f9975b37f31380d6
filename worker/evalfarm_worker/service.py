"""The worker: takes jobs from the queue while it has free slots, and keeps their leases."""

import asyncio
import contextlib
import logging
import secrets

from evalfarm.core.errors import Cancelled, HandedBack, LedgerDown
from evalfarm.core.ledger.bells import Bells
from evalfarm.core.ledger.leases import Leases
from evalfarm.core.ledger.link import open_link
from evalfarm.core.ledger.members import Member
from evalfarm.core.lifecycle import Lifecycle
from evalfarm.core.queues import Queue
from evalfarm.core.routes import Routes
from evalfarm.core.settings import Settings
from evalfarm.core.store import open_store
from evalfarm.core.tasks import alongside, wait_for
from evalfarm_worker import metrics
from evalfarm_worker.bodies.forks import Forks
from evalfarm_worker.bundles import Bundles
from evalfarm_worker.job import run_job
from evalfarm_worker.lease import Lease
from evalfarm_worker.resources import Resources
from evalfarm_worker.sandboxes import open_sandboxes

_log = logging.getLogger(__name__)


async def serve(settings: Settings, lifecycle: Lifecycle) -> None:
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        forks = await enter(contextlib.aclosing(Forks(settings)))
        link = await enter(open_link(settings))
        store = open_store(settings)
        routes = await enter(Routes(settings))
        audience = f"worker:{secrets.token_hex(6)}"
        resources = Resources(
            settings=settings,
            store=store,
            link=link,
            audience=audience,
            bells=Bells(link, "workers", audience),
            capture_queue=stack.enter_context(contextlib.closing(Queue(link, "captures"))),
            routes=routes,
            sandboxes=await enter(open_sandboxes(settings, routes)),
            bundles=await enter(contextlib.aclosing(Bundles(store))),
            forks=forks,
        )
        await Worker(resources, stack.enter_context(contextlib.closing(Queue(link, "attempts")))).run(
            lifecycle
        )


class Worker:
    def __init__(self, resources: Resources, queue: Queue) -> None:
        self._resources = resources
        self._queue = queue
        self._leases = Leases(resources.link)
        self._held: set[Lease] = set()
        self._slots = resources.settings.slots
        self._freed = asyncio.Event()
        self._member = Member(resources.link, "attempts", self._load)
        metrics.SLOTS.set_function(lambda: self._slots)
        metrics.SLOTS_IN_USE.set_function(lambda: len(self._held))

    async def run(self, lifecycle: Lifecycle) -> None:
        async with (
            self._member.present(),
            alongside(self._resources.bells.run(), self._renew()),
            asyncio.TaskGroup() as jobs,
        ):
            lifecycle.ready.set()
            async with alongside(self._take_jobs(jobs)):
                await lifecycle.stop.wait()
            await self._drain()

    def _load(self) -> tuple[int, int]:
        return max(self._slots, len(self._held)), len(self._held)

    async def _take_jobs(self, jobs: asyncio.TaskGroup) -> None:
        while True:
            await self._until_fewer_than(self._slots)
            job_key = await self._queue.receive()
            try_id = secrets.token_hex(6)
            try:
                claimed = await self._leases.claim(job_key, try_id)
            except LedgerDown:
                continue
            if claimed:
                job, queued_seconds = claimed
                metrics.QUEUE_WAIT.observe(queued_seconds)
                lease = Lease(self._leases, job, try_id)
                self._held.add(lease)
                jobs.create_task(self._run(lease))

    async def _run(self, lease: Lease) -> None:
        try:
            await run_job(self._resources, self._leases, lease)
        except Exception:
            _log.exception("job %s was not reported, so its lease will run out", lease.job.key)
        finally:
            self._held.discard(lease)
            self._freed.set()
            if not self._slots:
                self._member.refresh()

    async def _renew(self) -> None:
        with self._resources.bells.listening("renew") as bell:
            while True:
                await wait_for(bell, self._resources.link.beat_seconds)
                bell.clear()
                if not (held := list(self._held)):
                    continue
                with contextlib.suppress(LedgerDown):
                    states = await self._leases.renew([(lease.job.key, lease.try_id) for lease in held])
                    for lease, state in zip(held, states, strict=True):
                        if state == "cancelled":
                            lease.interrupt(Cancelled("the run was cancelled"))
                        elif state == "lost":
                            lease.interrupt(HandedBack("its lease ran out"))

    async def _drain(self) -> None:
        self._slots = 0
        self._member.refresh()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._resources.settings.drain):
                await self._until_fewer_than(1)
        for lease in self._held:
            lease.interrupt(HandedBack("its worker was stopped, and handed it back"))

    async def _until_fewer_than(self, count: int) -> None:
        while len(self._held) >= count:
            self._freed.clear()
            await self._freed.wait()
