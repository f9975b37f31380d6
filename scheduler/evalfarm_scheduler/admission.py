"""The lock that keeps a run from starting while anything that it might need is being deleted."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator
from pathlib import Path

from evalfarm.core.errors import LedgerDown, StoreDown
from evalfarm.core.ledger.link import Link
from evalfarm.core.tasks import alongside
from evalfarm_scheduler.locks import try_lock

_PAUSE_SECONDS = 0.05


class Admission:
    """It holds across all the processes of one store: by a file in a folder, else through their Redis."""

    def __init__(self, link: Link, lock_folder: Path | None) -> None:
        self._link = link
        self._folder = lock_folder
        self._queue = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        async with self._queue, _by_file(self._folder) if self._folder else _by_redis(self._link):
            yield


@contextlib.asynccontextmanager
async def _by_file(folder: Path) -> AsyncIterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / "admission").open("ab")
    except OSError as error:
        raise StoreDown(f"the store at {folder.parent} cannot be used: {error.strerror}") from error
    with file:
        while not try_lock(file, fcntl.LOCK_EX):
            await asyncio.sleep(_PAUSE_SECONDS)
        yield


@contextlib.asynccontextmanager
async def _by_redis(link: Link) -> AsyncIterator[None]:
    lock = link.redis.lock(f"{link.prefix}admission", link.settings.lease / 2, _PAUSE_SECONDS)

    async def keep() -> None:
        while True:
            await asyncio.sleep(link.beat_seconds / 2)
            await link.once(lock.reacquire)

    await link.once(lock.acquire)
    try:
        async with alongside(keep()):
            yield
    finally:
        with contextlib.suppress(LedgerDown):  # then it runs out
            await link.once(lock.release)
