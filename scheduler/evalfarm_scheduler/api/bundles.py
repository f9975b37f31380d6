"""Routes that take a project's files."""

import asyncio
import hashlib
import tempfile
from pathlib import Path

from fastapi import APIRouter, Request

from evalfarm.core import bundle, layout
from evalfarm.core.errors import StoreDown
from evalfarm.core.plan import Sha256
from evalfarm.errors import UsageError
from evalfarm_scheduler.api.access import TheFarm
from evalfarm_scheduler.farm import NotFound

router = APIRouter(prefix="/api/bundles")

_ARCHIVE = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


@router.head("/{sha256}", status_code=204)
async def has_bundle(sha256: Sha256, farm: TheFarm) -> None:
    """204 if the farm has the bundle, else 404."""
    if not await farm.store.exists(layout.bundle(sha256)):
        raise NotFound(f"the farm has no bundle {sha256}")


@router.put("/{sha256}", status_code=204, openapi_extra=_ARCHIVE)
async def put_bundle(sha256: Sha256, request: Request, farm: TheFarm) -> None:
    """Stores a bundle, a gzipped tar archive, under its hash."""
    digest = hashlib.sha256()
    try:
        with tempfile.NamedTemporaryFile(prefix="evalfarm-bundle-") as file:
            async for chunk in request.stream():
                digest.update(chunk)
                file.write(chunk)
            file.flush()
            if digest.hexdigest() != sha256:
                raise UsageError(f"the bundle's SHA-256 is {digest.hexdigest()}, not {sha256}; send it again")
            if not farm.settings.private:  # there, its own command packed it, and unpacking checks again
                await asyncio.to_thread(bundle.check, Path(file.name))
            await farm.store.put(layout.bundle(sha256), Path(file.name), "application/gzip")
    except OSError as error:
        raise StoreDown(f"the scheduler cannot hold the bundle: {error.strerror}") from error
