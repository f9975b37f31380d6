"""The list of finished runs, kept quick to read.

Each run's summary is an object of its own, so writers never conflict. One more object, the index, holds a
copy of them all, so that a cold start reads it in place of thousands. It is only a cache: each entry is
checked against the listing, and anyone may overwrite or delete it.
"""

import asyncio
import contextlib
from typing import Literal

from evalfarm.core import layout
from evalfarm.core.errors import StoreDown
from evalfarm.core.records.run import RunSummary
from evalfarm.core.store import NotStored, Store, Stored, Unreadable
from evalfarm.core.values import Value
from evalfarm_scheduler.reading import readable

INDEX = f"{layout.SUMMARIES}index"

#: The index is written anew once it is wrong about this many runs.
_MAX_LAG = 25
_READS_AT_ONCE = 32


class _Entry(Value):
    version: str
    summary: RunSummary


class _Index(Value):
    format: Literal[1] = 1
    entries: dict[str, _Entry]


class Catalogue:
    def __init__(self, store: Store, read_only: bool) -> None:
        self._store = store
        self._read_only = read_only
        self._lock = asyncio.Lock()
        self._entries: dict[str, _Entry] | None = None
        self._lag = 0

    async def listing(self) -> dict[str, Stored]:
        """Each run's summary object, by the run's id."""
        return {
            stored.key.removeprefix(layout.SUMMARIES).removesuffix(".json"): stored
            for stored in await self._store.list(layout.SUMMARIES)
            if stored.key.endswith(".json")
        }

    async def summaries(self) -> list[RunSummary]:
        """Newest first, and without their pools, which can be many times the size of the rest."""
        async with self._lock:
            listing = await self.listing()
            known = await self._read_index() if self._entries is None else self._entries
            entries = {
                run: entry
                for run, entry in known.items()
                if run in listing and listing[run].version == entry.version
            }
            fresh = await self._read({run: stored for run, stored in listing.items() if run not in entries})
            self._lag += len(known) - len(entries) + len(fresh)
            self._entries = entries = entries | fresh
            if self._lag >= _MAX_LAG and not self._read_only:
                self._lag = 0
                with contextlib.suppress(StoreDown):  # a full disk must not keep anyone from reading
                    await self._store.save(INDEX, _Index(entries=entries))
        summaries = (entry.summary for entry in entries.values())
        return sorted(summaries, key=lambda run: (run.created_at, run.id), reverse=True)

    async def _read_index(self) -> dict[str, _Entry]:
        try:
            return (await self._store.load(INDEX, _Index)).entries
        except (NotStored, Unreadable):
            return {}

    async def _read(self, wanted: dict[str, Stored]) -> dict[str, _Entry]:
        keys = [stored.key for stored in wanted.values()]
        return {
            run.id: _Entry(version=wanted[run.id].version, summary=run.model_copy(update={"pools": []}))
            async for run in readable(self._store, keys, RunSummary, _READS_AT_ONCE)
            if run.id in wanted
        }
