"""The shots that wait for approval as baselines."""

import asyncio
import hashlib

from fastapi import APIRouter, Request, Response

from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.store import NotStored
from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.studio.links import FarmLinks
from evalfarm_scheduler.studio.pages.page import run_page
from evalfarm_scheduler.studio.views.paging import page_of
from evalfarm_scheduler.studio.views.review import Candidate, candidates_of

router = APIRouter()

_CANDIDATES = 12


@router.get("/runs/{run}/review")
async def review_page(request: Request, farm: TheFarm, run_id: TheRun, page: int = 1) -> Response:
    record = await farm.record(run_id)
    candidates = page_of(candidates_of(record.attempts), page, _CANDIDATES)

    async def is_the_baseline(candidate: Candidate[AttemptRecord]) -> bool:
        key = candidate.baseline_key(record.project)
        try:
            return hashlib.sha256(await farm.store.get(key)).hexdigest() == candidate.shot.sha256
        except NotStored:
            return False

    return await run_page(
        request,
        "review.html",
        record,
        links=FarmLinks(run_id),
        candidates=candidates,
        approved=await asyncio.gather(*map(is_the_baseline, candidates.entries)),
        compared=sum(bool(capture.baseline) for attempt in record.attempts for capture in attempt.captures),
    )
