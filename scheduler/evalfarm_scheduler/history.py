"""The runs that have ended. Other processes may write to the same store at any time."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakValueDictionary

from evalfarm.core import layout
from evalfarm.core.records.run import AnyRun, RunOutline, RunRecord, RunSummary
from evalfarm.core.store import NotStored, Store, Stored
from evalfarm_scheduler.catalogue import Catalogue
from evalfarm_scheduler.references import Series, references

#: Parsed records stay in memory up to this many attempts in all, but two always do, for a comparison.
_CACHED_ATTEMPTS = 30_000
_CACHED_RECORDS = 100


@dataclass(frozen=True)
class _Cached:
    #: The run's summary as stored. It is small, and is written anew whenever the record is.
    stamp: bytes
    record: RunOutline


class History:
    def __init__(self, store: Store, *, read_only: bool = False) -> None:
        self._store = store
        self._catalogue = Catalogue(store, read_only)
        self._cache: dict[str, _Cached] = {}
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ids(self) -> list[str]:
        return list(await self.listing())

    async def listing(self) -> dict[str, Stored]:
        """Each run's summary object, by the run's id."""
        return await self._catalogue.listing()

    async def summaries(self, project: str | None = None) -> list[RunSummary]:
        """Newest first. Their `pools` are left out: `with_pools` has them."""
        return [run for run in await self._catalogue.summaries() if project in (None, run.project)]

    async def with_pools(self, summaries: Iterable[RunSummary]) -> list[RunSummary]:
        """The same runs in full, at one small read each."""
        keys = (layout.summary(run.id) for run in summaries)
        return list((await self._store.load_many(keys, RunSummary)).values())

    async def previous(self, series: Series, before: datetime | None = None) -> str | None:
        """The series' reference, among the runs that began before a time if one is given."""
        runs = [run for run in await self.summaries() if before is None or run.created_at < before]
        return references(runs).get(series)

    async def record(self, run_id: str) -> RunRecord:
        """Raises `NotStored` for a run that has never ended."""
        return await self.read(run_id, RunRecord)

    async def read(self, run_id: str, kind: type[AnyRun]) -> AnyRun:
        """The record, in at least as much detail as `kind` has."""
        try:
            stamp = await self._store.get(layout.summary(run_id))
        except NotStored:
            self._cache.pop(run_id, None)
            return await self._store.load(layout.record(run_id), kind)
        async with self._loading.setdefault(run_id, asyncio.Lock()):
            cached = self._cache.get(run_id)
            if cached and cached.stamp == stamp and isinstance(cached.record, kind):
                record = cached.record
            else:
                record = await self._store.load(layout.record(run_id), kind)
            self._remember(_Cached(stamp, record))
            return record

    async def save(self, record: RunRecord) -> None:
        """The summary goes last, so that every run that is listed can be opened."""
        stamp = record.summary().model_dump_json().encode()
        await self._store.save(layout.record(record.id), record)
        await self._store.put(layout.summary(record.id), stamp, "application/json")
        self._remember(_Cached(stamp, record))

    def _remember(self, cached: _Cached) -> None:
        self._cache.pop(cached.record.id, None)
        self._cache[cached.record.id] = cached
        while len(self._cache) > _CACHED_RECORDS or (
            len(self._cache) > 2 and sum(c.record.planned for c in self._cache.values()) > _CACHED_ATTEMPTS
        ):
            del self._cache[next(iter(self._cache))]
