"""One attempt."""

import asyncio
import contextlib

from fastapi import APIRouter, Request, Response

from evalfarm.core import layout
from evalfarm.core.store import NotStored
from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.farm import NotFound
from evalfarm_scheduler.studio.links import FarmLinks
from evalfarm_scheduler.studio.pages.page import page
from evalfarm_scheduler.studio.pages.run import TheSelection
from evalfarm_scheduler.studio.views.dossier import Dossier
from evalfarm_scheduler.studio.views.evidence import Allowance, exhibits_of, wanted

router = APIRouter()

_ALLOWANCE = Allowance(entries=200, entry_characters=10_000, log_characters=200_000, diff_lines=3_000)


@router.get("/runs/{run}/attempts/{attempt_id}")
async def attempt_page(
    request: Request, farm: TheFarm, run_id: TheRun, attempt_id: str, selection: TheSelection, part: int = 1
) -> Response:
    record = await farm.record(run_id)
    attempt = next((each for each in record.attempts if each.id == attempt_id), None)
    if not attempt:
        yet = " that has finished yet" if record.status == "running" else ""
        raise NotFound(f"run {run_id} has no attempt {attempt_id}{yet}")
    data = {}
    for path in wanted(attempt):
        with contextlib.suppress(NotStored):
            data[path] = await farm.store.get(layout.file(run_id, attempt.dir, path))
    neighbours = selection.attempts(record.attempts) if selection.attempts([attempt]) else record.attempts
    return await page(
        request,
        "attempt.html",
        run=record,
        links=FarmLinks(run_id, selection.query),
        dossier=Dossier(attempt, await asyncio.to_thread(exhibits_of, attempt, data, _ALLOWANCE, part)),
        neighbours=neighbours,
        position=[each.id for each in neighbours].index(attempt.id),
    )
