"""Which workers and capture nodes are alive, and how full they are."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from typing import Literal

from evalfarm.core.api import Capacity
from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.link import LUA, Link
from evalfarm.core.tasks import alongside, wait_for

#: A member is known by the queue that it takes from.
QueueName = Literal["attempts", "captures"]


class Member:
    """This process's entry. `load` gives its slots and how many are busy."""

    def __init__(self, link: Link, queue: QueueName, load: Callable[[], tuple[int, int]]) -> None:
        self.id = secrets.token_hex(6)
        self._link = link
        self._queue = queue
        self._load = load
        self._changed = asyncio.Event()

    def refresh(self) -> None:
        """Announces a change now, and not at the next beat."""
        self._changed.set()

    @contextlib.asynccontextmanager
    async def present(self) -> AsyncIterator[None]:
        """Waits for Redis, then keeps the entry for as long as the block runs."""
        await self._link.script(
            LUA / "announce.lua", self._queue, self.id, self._link.lease_ms, *self._load()
        )
        async with alongside(self._beat()):
            yield
        await self._announce(0)

    async def _beat(self) -> None:
        while True:
            await wait_for(self._changed, self._link.beat_seconds)
            self._changed.clear()
            await self._announce(self._link.lease_ms)

    async def _announce(self, for_ms: int) -> None:
        with contextlib.suppress(LedgerDown):
            await self._link.script_once(LUA / "announce.lua", self._queue, self.id, for_ms, *self._load())


async def capacity(link: Link, queue: QueueName) -> Capacity:
    """The live members of a queue, and the messages that wait in it."""
    count, slots, busy, queued = await link.script_once(LUA / "capacity.lua", queue)
    return Capacity(count=count, slots=slots, busy=busy, queued=queued)
