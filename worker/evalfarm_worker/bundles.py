"""Runs' plans and projects, fetched once and shared by the tries that use them."""

import asyncio
import contextlib
import shutil
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from evalfarm.core import bundle, layout
from evalfarm.core.errors import WorkerLost
from evalfarm.core.plan import Cell, Plan
from evalfarm.core.store import Store
from evalfarm.core.tasks import cancel

#: How long a project outlives its last try, so that a run's next try finds it unpacked.
_LINGER_SECONDS = 3


@dataclass(frozen=True)
class Project:
    plan: Plan
    cells: list[Cell]
    root: Path


@dataclass
class _Entry:
    users: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    project: Project | None = None
    folder: Path | None = None


class Bundles:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[str, _Entry] = {}
        self._evictions: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def open(self, run: str) -> AsyncIterator[Project]:
        entry = self._entries.setdefault(run, _Entry())
        entry.users += 1
        try:
            async with entry.lock:
                try:
                    entry.project = entry.project or await self._fetch(run, entry)
                except OSError as error:  # such as a full disk, which another worker may not have
                    raise WorkerLost(f"the worker cannot unpack the project: {error}") from error
            yield entry.project
        finally:
            entry.users -= 1
            if not entry.users:
                eviction = asyncio.create_task(self._evict(run, entry))
                self._evictions.add(eviction)
                eviction.add_done_callback(self._evictions.discard)

    async def aclose(self) -> None:
        await cancel(*self._evictions)
        for entry in self._entries.values():
            await _remove(entry)

    async def _fetch(self, run: str, entry: _Entry) -> Project:
        await _remove(entry)
        plan = await self._store.load(layout.plan(run), Plan)
        entry.folder = Path(tempfile.mkdtemp(prefix="evalfarm-project-")).resolve()
        archive, root = entry.folder / "bundle.tar.gz", entry.folder / "project"
        await self._store.download(layout.bundle(plan.bundle), archive)
        root.mkdir()
        await asyncio.to_thread(bundle.unpack, archive, root)
        archive.unlink()
        return Project(plan, plan.cells(), root)

    async def _evict(self, run: str, entry: _Entry) -> None:
        await asyncio.sleep(_LINGER_SECONDS)
        if not entry.users and self._entries.get(run) is entry:
            del self._entries[run]
            await _remove(entry)


async def _remove(entry: _Entry) -> None:
    if entry.folder:
        await asyncio.to_thread(shutil.rmtree, entry.folder, ignore_errors=True)
