"""The list of runs."""

from fastapi import APIRouter, Request, Response

from evalfarm_scheduler.api.access import TheFarm
from evalfarm_scheduler.api.health import health
from evalfarm_scheduler.studio.pages import page as pages
from evalfarm_scheduler.studio.views.paging import page_of

router = APIRouter()

_RUNS = 50


@router.get("/")
async def runs(request: Request, farm: TheFarm, project: str = "", page: int = 1) -> Response:
    summaries = await farm.summaries()
    return await pages.page(
        request,
        "runs.html",
        health=await health(request, farm),
        local=farm.settings.private,
        project=project,
        projects=sorted({run.project for run in summaries} | {project} - {""}),
        runs=page_of([run for run in summaries if project in ("", run.project)], page, _RUNS),
    )
