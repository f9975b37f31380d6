"""Routes that list, compare, approve and prune runs, and hold pushed projects."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from evalfarm.core.api import Approval, Approved, Pruned, Pruning, PushedProject, RunList
from evalfarm.core.records.regressions import Regressions
from evalfarm.core.records.run import RunRecord
from evalfarm_scheduler import baselines, projects, pruning
from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.farm import Farm
from evalfarm_scheduler.references import series_named
from evalfarm_scheduler.regressions import compare

router = APIRouter(prefix="/api")


@router.get("/runs")
async def list_runs(
    farm: TheFarm,
    project: str | None = None,
    limit: Annotated[int, Query(ge=1)] = 50,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> RunList:
    """Newest first, with those in progress. A run's record has its `pools`; this list does not."""
    runs = await farm.summaries(project)
    page = [run.model_copy(update={"pools": []}) for run in runs[offset : offset + limit]]
    return RunList(runs=page, total=len(runs))


@router.get("/runs/{before}/compare/{after}")
async def compare_runs(before: str, after: str, farm: TheFarm, project: str | None = None) -> Regressions:
    """How `after` differs from `before`, which may be `previous` or `previous:PROFILE`."""
    later = await farm.ended_record(await farm.resolve(after, project))
    earlier = await _earlier(farm, before, later)
    return await asyncio.to_thread(compare, await farm.ended_record(earlier) if earlier else None, later)


@router.post("/runs/{run}/approve")
async def approve_run(run_id: TheRun, approval: Approval, farm: TheFarm) -> Approved:
    """Promotes the run's shots to baselines, or accepts the run as the reference for `previous`."""
    async with farm.admission.held():
        return await baselines.approve(farm.store, farm.history, await farm.record(run_id), approval)


@router.put("/projects/{name:path}")
async def push_project(name: str, project: PushedProject, farm: TheFarm) -> PushedProject:
    """Replaces the farm's copy of a project. Its bundle must have been sent first."""
    async with farm.admission.held():
        return await projects.push(farm.store, name, project)


@router.get("/projects/{name:path}")
async def get_project(name: str, farm: TheFarm) -> PushedProject:
    """The farm's copy of a project. Submitting one of its plans runs it."""
    return await projects.pushed(farm.store, name)


@router.post("/prune")
async def prune(request: Pruning, farm: TheFarm) -> Pruned:
    """Removes old runs, unused bundles and stray files."""
    return await pruning.prune(farm.store, farm.history, farm.admission.held(), request)


async def _earlier(farm: Farm, reference: str, later: RunRecord) -> str | None:
    """`previous` is the reference among the runs that began before the later one."""
    if series := series_named(reference, later):
        return await farm.history.previous(series, later.created_at)
    return await farm.resolve(reference, later.project)
