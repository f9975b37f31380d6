"""Mends what a crash leaves: lost messages, runs that Redis forgot, and sandboxes that nobody holds."""

import asyncio
import logging
from typing import TYPE_CHECKING

from evalfarm.core.errors import LedgerDown, StoreDown
from evalfarm.core.ledger.lead import Lead, LeadLost
from evalfarm.core.queues import Queue
from evalfarm.errors import EvalfarmError
from evalfarm_scheduler import metrics
from evalfarm_scheduler.farm import Farm

if TYPE_CHECKING:
    from evalfarm.core.cluster import Cluster

_log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, farm: Farm, lead: Lead, queue: Queue, cluster: "Cluster | None") -> None:
        self._farm = farm
        self._lead = lead
        self._queue = queue
        self._cluster = cluster

    async def resend(self) -> None:
        pause = self._farm.link.beat_seconds
        while True:
            await asyncio.sleep(pause)
            if unheard := await self._lead.unheard(pause):
                await self._queue.send(unheard)

    async def patrol(self) -> None:
        while True:
            try:
                await self._adopt_runs()
            except StoreDown as error:
                _log.warning("cannot look for unfinished runs: %s", error)
            await self.reclaim_sandboxes()
            await asyncio.sleep(self._farm.settings.lease)

    async def reclaim_sandboxes(self) -> None:
        if not self._cluster:
            return  # local sandboxes die with their worker
        try:
            # Pods first: a try holds its lease before it has a pod.
            pods = await self._cluster.sandboxes()
            for try_id in pods.keys() - await self._lead.leased_tries():
                await self._cluster.delete(pods[try_id])
                metrics.RECLAIMED_PODS.inc()
        except (LedgerDown, LeadLost):
            raise
        except EvalfarmError as error:
            _log.warning("cannot reclaim sandboxes: %s", error)

    async def _adopt_runs(self) -> None:
        if self._farm.settings.private:
            return
        known = await self._farm.runs.ids()
        for order in await self._farm.orders():
            if not order.private and order.id not in known:
                await self._farm.runs.admit(order.id)
