"""An eval over its runs."""

from fastapi import APIRouter, Request, Response

from evalfarm_scheduler.api.access import TheFarm
from evalfarm_scheduler.studio.pages import page as pages
from evalfarm_scheduler.studio.views.paging import page_of
from evalfarm_scheduler.studio.views.trend import trend_of

router = APIRouter()

_RUNS = 60


@router.get("/trend")
async def trend_page(
    request: Request, farm: TheFarm, project: str = "", eval: str = "", profile: str = "", page: int = 1
) -> Response:
    summaries = await farm.history.summaries()
    project = project or (summaries[0].project if summaries else "")
    own = [run for run in summaries if run.project == project]
    window = page_of([run for run in own if profile in ("", run.profile)], page, _RUNS)
    runs = await farm.history.with_pools(window.entries)
    evals = list(dict.fromkeys(pool.eval for run in runs for pool in run.pools))
    name = eval or next(iter(evals), "")
    return await pages.page(
        request,
        "trend.html",
        project=project,
        projects=sorted({run.project for run in summaries}),
        profile=profile,
        profiles=sorted({run.profile for run in own if run.profile}),
        name=name,
        evals=evals,
        window=window,
        trend=trend_of(runs, name),
    )
