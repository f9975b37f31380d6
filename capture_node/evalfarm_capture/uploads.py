"""A shot's pictures in the store."""

import asyncio
import contextlib
from pathlib import PurePosixPath

from evalfarm.core.errors import StoreDown
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.store import Store
from evalfarm_capture import metrics

_PNG = "image/png"


class Uploads:
    def __init__(self, store: Store, folder: str) -> None:
        #: All but the screenshot itself.
        self.files: list[Artifact] = []
        self._store = store
        self._folder = folder
        self._writes: dict[str, asyncio.Task[None]] = {}

    async def put(self, name: str, path: str, png: bytes) -> Artifact:
        # A write that is under way cannot be called back, so `discard` must be able to wait for it.
        write = self._writes[path] = asyncio.create_task(self._store.put(self._folder + path, png, _PNG))
        with metrics.UPLOAD_ERRORS.count_exceptions(StoreDown):
            await asyncio.shield(write)
        metrics.UPLOAD_BYTES.inc(len(png))
        return Artifact.of(name, path, _PNG, png)

    async def add_file(self, path: str, png: bytes) -> str:
        self.files.append(await self.put(str(PurePosixPath(path).with_suffix("")), path, png))
        return path

    async def discard(self) -> None:
        """Deletes them all. The run's retention may be over, and then nothing else would."""
        writes, self._writes, self.files = self._writes, {}, []
        if writes:
            await asyncio.gather(*writes.values(), return_exceptions=True)
            with contextlib.suppress(StoreDown):
                await self._store.delete(self._folder + path for path in writes)
