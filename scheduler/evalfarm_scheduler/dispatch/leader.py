"""Any number of schedulers serve the API. One of them leads, and dispatches."""

import asyncio
import contextlib
import logging

from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.lead import Lead, LeadLost
from evalfarm.core.queues import Queue
from evalfarm.core.tasks import wait_for
from evalfarm_scheduler import metrics
from evalfarm_scheduler.dispatch.reconciler import Reconciler
from evalfarm_scheduler.dispatch.term import Term
from evalfarm_scheduler.farm import Farm

_log = logging.getLogger(__name__)

_CANVASS_SECONDS = 0.5


async def lead_when_possible(farm: Farm) -> None:
    """Runs until it is cancelled, and then gives the lead up."""
    lead = Lead(farm.link)
    async with contextlib.AsyncExitStack() as stack:
        queue = stack.enter_context(contextlib.closing(Queue(farm.link, "attempts")))
        bell = stack.enter_context(farm.bells.listening("lead"))
        cluster = None
        if farm.settings.sandbox == "kubernetes":
            from evalfarm.core.cluster import open_cluster  # the client is slow to import

            cluster = await stack.enter_async_context(open_cluster(farm.settings))
        stack.push_async_callback(_leave, lead)
        while True:
            bell.clear()
            if await _take(lead):
                await _serve_term(farm, Term(farm, lead, queue, Reconciler(farm, lead, queue, cluster)))
            await wait_for(bell, _CANVASS_SECONDS)


async def _serve_term(farm: Farm, term: Term) -> None:
    metrics.LEADING.set(1)
    try:
        await term.run()
    except (LedgerDown, LeadLost) as error:
        _log.warning("dispatch starts afresh: %s", error)
    except Exception:
        if farm.settings.private:
            raise
        _log.exception("dispatch met a bug, and starts afresh")
    finally:
        for gauge in (metrics.LEADING, metrics.RUNS, metrics.WAITING):
            gauge.set(0)


async def _take(lead: Lead) -> bool:
    try:
        return await lead.take()
    except LedgerDown:
        return False


async def _leave(lead: Lead) -> None:
    with contextlib.suppress(LedgerDown, TimeoutError):
        async with asyncio.timeout(1):
            await lead.leave()
