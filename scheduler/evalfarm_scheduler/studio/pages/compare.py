"""Two arms, two agents or two runs, side by side."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Request, Response

from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.farm import NotFound
from evalfarm_scheduler.regressions import compare
from evalfarm_scheduler.studio.links import FarmLinks
from evalfarm_scheduler.studio.pages.page import run_page
from evalfarm_scheduler.studio.views.paging import page_of
from evalfarm_scheduler.studio.views.pairing import couple_runs, couple_sides, pools_of, questions_of
from evalfarm_scheduler.studio.views.selection import Selection

router = APIRouter()

_COUPLES = 12
_RUNS_OFFERED = 50


@router.get("/runs/{run}/compare")
async def compare_page(
    request: Request,
    farm: TheFarm,
    run_id: TheRun,
    sides: int | None = None,
    against: str = "",
    eval: str = "",
    differ: Literal["", "outcome", "picture"] = "",
    page: int = 1,
) -> Response:
    """`sides` counts the run's own comparisons from 1; `against` is another run."""
    record = await farm.record(run_id)
    others = [run for run in await farm.history.summaries(record.project) if run.id != run_id]
    earlier = [run.id for run in others if run.created_at < record.created_at]
    judged_against = record.regressions and record.regressions.against
    nearest = (
        judged_against if judged_against in earlier else next(iter([*earlier, *(r.id for r in others)]), "")
    )
    if not against and sides is None:
        sides, against = (1, "") if record.comparisons else (None, nearest or "")
    before = comparison = None
    couples = []
    if against:
        before = await farm.record(await farm.resolve(against, record.project))
        selection = Selection(eval=eval)
        couples = couple_runs(selection.attempts(before.attempts), selection.attempts(record.attempts))
    elif sides is not None:
        if not 1 <= sides <= len(record.comparisons):
            raise NotFound(f"run {run_id} has no comparison {sides}")
        comparison = record.comparisons[sides - 1]
        couples = couple_sides(record, comparison)
    return await run_page(
        request,
        "compare.html",
        record,
        others=others[:_RUNS_OFFERED],
        nearest=nearest,
        before=before,
        regressions=await asyncio.to_thread(compare, before, record) if before else None,
        comparison=comparison,
        pools=pools_of(record, comparison) if comparison else [],
        questions=questions_of(record, comparison) if comparison else [],
        left_links=FarmLinks(before.id if before else run_id),
        links=FarmLinks(run_id),
        differ=differ,
        couples=page_of([each for each in couples if not differ or each.differs(differ)], page, _COUPLES),
    )
