"""The farm as the API and the studio see it: every run, finished or not."""

import contextlib
from pathlib import Path

from evalfarm.core import layout
from evalfarm.core.ledger.bells import Bells
from evalfarm.core.ledger.link import Link
from evalfarm.core.ledger.runs import OpenRuns
from evalfarm.core.records.run import AnyRun, RunOrder, RunRecord, RunSummary
from evalfarm.core.settings import Settings
from evalfarm.core.store import NotStored, Store, Unreadable
from evalfarm.core.store.folder import FolderStore
from evalfarm.errors import UsageError
from evalfarm_scheduler.admission import Admission
from evalfarm_scheduler.history import History
from evalfarm_scheduler.live import LiveRecords
from evalfarm_scheduler.locks import RunLocks
from evalfarm_scheduler.reading import readable

_ID_LENGTH = 12
_READS_AT_ONCE = 16


class NotFound(UsageError):
    """The farm has nothing by that name."""


class Conflict(UsageError):
    """The run is not in a state that allows this."""


class Farm:
    def __init__(self, settings: Settings, store: Store, link: Link) -> None:
        self.settings = settings
        self.store = store
        self.link = link
        self.bells = Bells(link, "schedulers")
        self.runs = OpenRuns(link)
        self.history = History(store, read_only=settings.read_only)
        lock_folder = store.locks if isinstance(store, FolderStore) else None
        self.admission = Admission(link, lock_folder)
        # Private farms always have a folder as their store, so under a bucket no lock is ever found.
        self.locks = RunLocks(Path(settings.store).absolute() / "locks")
        self._live = LiveRecords(store, self.runs)

    async def resolve(self, reference: str, project: str | None = None) -> str:
        """The id behind an id, a unique prefix, or `latest`."""
        if reference == "latest":
            if summaries := await self.summaries(project):
                return summaries[0].id
            raise NotFound(f'project "{project}" has no runs yet' if project else "there are no runs yet")
        if len(reference) == _ID_LENGTH and reference.isalnum() and await self._exists(reference):
            return reference
        ids = {*await self.history.ids(), *(order.id for order in await self.orders())}
        matches = sorted(run for run in ids if reference and run.startswith(reference))
        if len(matches) > 1:
            raise Conflict(f'"{reference}" could be {" or ".join(matches[:5])}; give more of the id')
        if not matches:
            raise NotFound(f'no run\'s id starts with "{reference}"; `evalfarm runs` lists them')
        return matches[0]

    async def record(self, run: str) -> RunRecord:
        """For a run in progress, this holds the attempts that have finished so far."""
        return await self.read(run, RunRecord)

    async def read(self, run: str, kind: type[AnyRun]) -> AnyRun | RunRecord:
        """The record, in at least as much detail as `kind` has."""
        order = await self.order(run)
        finished = await self.finished(run, kind)
        if finished and not (order and order.round > finished.round):
            self._live.forget(run, finished.round)
            return finished
        if order:
            return await self._live.record(order, "interrupted" if self.is_interrupted(order) else "running")
        raise NotFound(f"there is no run {run}")

    async def ended_record(self, run: str) -> RunRecord:
        if await self.order(run):
            raise Conflict(f"run {run} has not ended; wait for it, resume it or cancel it first")
        return await self.record(run)

    async def summaries(self, project: str | None = None) -> list[RunSummary]:
        """Newest first, with those in progress."""
        orders = [order for order in await self.orders() if project in (None, order.project)]
        runs = {summary.id: summary for summary in await self.history.summaries(project)}
        for order in orders:
            with contextlib.suppress(NotStored, Unreadable):  # one damaged run must not hide the rest
                runs[order.id] = (await self.record(order.id)).summary()
        return sorted(runs.values(), key=lambda summary: summary.created_at, reverse=True)

    async def orders(self) -> list[RunOrder]:
        keys = [stored.key for stored in await self.store.list(layout.ORDERS)]
        return [order async for order in readable(self.store, keys, RunOrder, _READS_AT_ONCE)]

    async def order(self, run: str) -> RunOrder | None:
        try:
            return await self.store.load(layout.order(run), RunOrder)
        except NotStored:
            return None

    async def finished(self, run: str, kind: type[AnyRun]) -> AnyRun | None:
        """The record of the run's last finished round."""
        try:
            return await self.history.read(run, kind)
        except NotStored:
            return None

    def is_interrupted(self, order: RunOrder) -> bool:
        return order.private and not self.locks.is_held(order.id)

    async def _exists(self, run: str) -> bool:
        return await self.store.exists(layout.order(run)) or await self.store.exists(layout.record(run))
