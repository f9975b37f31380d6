"""Routes that start, stop and show a run."""

import asyncio
from pathlib import PurePosixPath

from fastapi import APIRouter, Response

from evalfarm.core import layout
from evalfarm.core.api import Accepted, Resumption, RunId, Submission
from evalfarm.core.records.run import RunOutline, RunRecord
from evalfarm_scheduler import orders
from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.farm import NotFound

router = APIRouter(prefix="/api/runs")

_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".json": "application/json"}
#: An agent or a page wrote these files, so no browser may run them. A try's files never change.
_INERT = {
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, max-age=3600",
}


@router.post("", status_code=202)
async def start_run(submission: Submission, farm: TheFarm) -> Accepted:
    """Starts a run. Its bundle must have been sent first."""
    async with farm.admission.held():
        await orders.start(farm, submission)
    return Accepted(id=submission.id)


@router.get("/{run}", response_model=RunRecord)
async def get_run(run_id: TheRun, farm: TheFarm) -> Response:
    """The run's record. While it is going, this holds the attempts that have finished."""
    record = await farm.read(run_id, RunOutline)
    if isinstance(record, RunRecord):
        return Response(await asyncio.to_thread(record.model_dump_json), media_type="application/json")
    # It has ended, and its outline has shown the stored record to be whole and of a known format.
    return Response(await farm.store.get(layout.record(run_id)), media_type="application/json")


@router.post("/{run}/cancel", status_code=202)
async def cancel_run(run_id: TheRun, farm: TheFarm) -> Accepted:
    """Stops the run's attempts and keeps those that have finished. Its events say when it has ended."""
    await orders.cancel(farm, run_id)
    return Accepted(id=run_id)


@router.post("/{run}/resume", status_code=202)
async def resume_run(run_id: TheRun, resumption: Resumption, farm: TheFarm) -> Accepted:
    """Redoes the run's errors and unfinished attempts, with its own bundle."""
    async with farm.admission.held():
        await orders.resume(farm, run_id, resumption)
    return Accepted(id=run_id)


@router.get(
    "/{run}/files/{path:path}",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in ("text/plain", *_MEDIA_TYPES.values())}}},
)
async def get_file(run: RunId, path: str, farm: TheFarm) -> Response:
    """A kept file, at `<the attempt's dir>/<the file's path>`."""
    key = layout.run_folder(run) + path
    parts = path.split("/")
    if not key.startswith(layout.attempts(run)) or not path.isprintable() or {"", ".", ".."} & set(parts):
        raise NotFound(f"run {run} has no file {path}")
    media_type = _MEDIA_TYPES.get(PurePosixPath(path).suffix, "text/plain; charset=utf-8")
    return Response(await farm.store.get(key), media_type=media_type, headers=_INERT)
