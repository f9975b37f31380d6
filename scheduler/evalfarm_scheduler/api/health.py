"""The route that every client asks first."""

import contextlib

from fastapi import APIRouter, Request

import evalfarm
from evalfarm.core.api import PROTOCOL, Health
from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.members import capacity
from evalfarm_scheduler.api.access import TheFarm

router = APIRouter(prefix="/api")


@router.get("/health")
async def health(request: Request, farm: TheFarm) -> Health:
    """The farm's version and capacity, and what the caller's token allows."""
    workers = capture_nodes = None
    with contextlib.suppress(LedgerDown):
        workers, capture_nodes = await capacity(farm.link, "attempts"), await capacity(farm.link, "captures")
    return Health(
        protocol=PROTOCOL,
        version=evalfarm.__version__,
        farm=farm.settings.farm_id,
        read_only=farm.settings.read_only,
        can_write=request.state.can_write,
        workers=workers,
        capture_nodes=capture_nodes,
    )
