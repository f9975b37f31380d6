"""A run's journal: each result goes to the store, in a batch, before it is announced."""

import secrets
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

from evalfarm.core import layout
from evalfarm.core.jobs import Report
from evalfarm.core.records.run import RunOrder
from evalfarm.core.store import Store
from evalfarm.core.values import Value


class Batch(Value):
    format: Literal[1] = 1
    reports: list[Report]


@dataclass(frozen=True)
class Contents:
    #: By key, oldest first.
    batches: dict[str, Batch]
    cancelled: bool


class Journal:
    """Each round of a run has its own, so that a resume takes effect in one write: its order's."""

    def __init__(self, store: Store, order: RunOrder) -> None:
        self._store = store
        self._folder = f"{layout.journal(order.id)}{order.round}/"
        self._cancellation = f"{self._folder}cancelled"

    async def begin(self, reports: Sequence[Report]) -> None:
        """Writes what an earlier round left. Doing so twice leaves one copy."""
        await self._store.save(f"{self._folder}0.json", Batch(reports=list(reports)))

    async def append(self, reports: Sequence[Report]) -> str:
        key = f"{self._folder}{time.time_ns()}-{secrets.token_hex(4)}.json"
        await self._store.save(key, Batch(reports=list(reports)))
        return key

    async def cancel(self) -> None:
        await self._store.put(self._cancellation, b"")

    async def read(self, known: Container[str] = ()) -> Contents:
        keys = [stored.key for stored in await self._store.list(self._folder)]
        wanted = (key for key in keys if key != self._cancellation and key not in known)
        return Contents(await self._store.load_many(wanted, Batch), self._cancellation in keys)
