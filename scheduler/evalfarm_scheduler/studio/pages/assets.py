"""The stylesheet, scripts and icon, under an address that changes when they do."""

import hashlib
from functools import cache
from pathlib import PurePosixPath

from fastapi import APIRouter, HTTPException, Response

from evalfarm_scheduler.studio.rendering import HERE, stylesheet

router = APIRouter()

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@router.get("/static/{version}/{name}")
async def asset(version: str, name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404)
    # During an upgrade, the page and its assets can come from different schedulers.
    caching = "max-age=31536000, immutable" if folder() == f"/static/{version}" else "no-store"
    headers = {"Cache-Control": caching, "X-Content-Type-Options": "nosniff"}
    return Response(_assets()[name], headers=headers, media_type=_MEDIA_TYPES[PurePosixPath(name).suffix])


@cache
def folder() -> str:
    return f"/static/{hashlib.sha256(b''.join(_assets().values())).hexdigest()[:12]}"


@cache
def _assets() -> dict[str, bytes]:
    files = [*sorted(HERE.glob("scripts/*.js")), HERE / "templates/icon.svg"]
    return {"studio.css": stylesheet().encode(), **{file.name: file.read_bytes() for file in files}}
