"""One run: its cells and its contact sheet."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from evalfarm.core.api import RunId
from evalfarm.core.records.run import RunOutline
from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.api.runs import get_file
from evalfarm_scheduler.studio import thumbnails
from evalfarm_scheduler.studio.links import FarmLinks
from evalfarm_scheduler.studio.pages.page import run_page
from evalfarm_scheduler.studio.views.paging import page_of
from evalfarm_scheduler.studio.views.selection import Selection
from evalfarm_scheduler.studio.views.sheet import strips_of, tiles_of
from evalfarm_scheduler.studio.views.table import rows_of

router = APIRouter()

_TILES = 60
_ROWS = 50
_SHOT_NAMES = 100


async def _selection(request: Request) -> Selection:
    return Selection.model_validate(dict(request.query_params))


TheSelection = Annotated[Selection, Depends(_selection)]


@router.get("/runs/{run}")
async def results(
    request: Request, farm: TheFarm, run_id: TheRun, selection: TheSelection, page: int = 1, rows: int = 1
) -> Response:
    record = await farm.read(run_id, RunOutline)
    any_outcome = selection.model_copy(update={"outcome": ""}).attempts(record.attempts)
    chosen = Selection(outcome=selection.outcome).attempts(any_outcome)
    tiles = page_of(tiles_of(chosen, selection.shot), page, _TILES)
    of_the_eval = Selection(eval=selection.eval).attempts(record.attempts)
    shots = dict.fromkeys(shot.name for attempt in of_the_eval for shot in attempt.artifacts)
    return await run_page(
        request,
        "run.html",
        record,
        links=FarmLinks(run_id, selection.query),
        selection=selection,
        choices=selection.choices(record, list(shots)[:_SHOT_NAMES]),
        outcomes=Counter(attempt.outcome for attempt in any_outcome),
        rows=page_of(rows_of(record, selection), rows, _ROWS),
        tiles=tiles,
        strips=strips_of(record, tiles.entries),
    )


@router.get("/runs/{run}/thumbnails/{path:path}")
async def thumbnail(request: Request, farm: TheFarm, run: RunId, path: str) -> Response:
    async def read() -> bytes:
        return bytes((await get_file(run, path, farm)).body)

    picture = await request.app.state.thumbnails.get(f"{run}/{path}", read)
    headers = {"Cache-Control": "private, max-age=86400", "Cross-Origin-Resource-Policy": "same-origin"}
    return Response(picture, headers=headers, media_type=thumbnails.MEDIA_TYPE)
