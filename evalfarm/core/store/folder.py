"""A store in a folder, for a farm on one machine."""

import asyncio
import contextlib
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from evalfarm.core.errors import StoreDown
from evalfarm.core.store.store import NotStored, Store, Stored

_T = TypeVar("_T")

#: No write takes this long, so a partial file of this age was left by a process that was killed.
_ABANDONED_SECONDS = 3600


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root
        #: The folder for the file locks of the processes that share the store.
        self.locks = root / "locks"
        self._partials = root / "partial"

    async def put(self, key: str, data: bytes | Path, media_type: str = "application/octet-stream") -> None:
        await self._do(lambda: self._write(self._path(key), data))

    async def get(self, key: str) -> bytes:
        return await self._read(key, Path.read_bytes)

    async def download(self, key: str, target: Path) -> None:
        await self._read(key, lambda path: shutil.copyfile(path, target))

    async def exists(self, key: str) -> bool:
        return self._path(key).is_file()

    async def list(self, folder: str) -> Sequence[Stored]:
        def walk() -> Sequence[Stored]:
            found = []
            for parent, _, names in os.walk(self.root / folder):
                prefix = Path(parent).relative_to(self.root).as_posix()
                for name in names:
                    with contextlib.suppress(FileNotFoundError):
                        stat = Path(parent, name).stat()
                        version = f"{stat.st_ino}-{stat.st_mtime_ns}"
                        found.append(Stored(f"{prefix}/{name}", stat.st_size, stat.st_mtime, version))
            return sorted(found, key=lambda stored: stored.key)

        return await self._do(walk)

    async def delete(self, keys: Iterable[str]) -> None:
        def remove() -> None:
            for path in map(self._path, keys):
                path.unlink(missing_ok=True)
                with contextlib.suppress(OSError):  # stops at the first folder that is not empty
                    for parent in path.relative_to(self.root).parents[:-2]:
                        (self.root / parent).rmdir()

        await self._do(remove)

    async def prepare(self) -> None:
        if not self.root.exists():
            await self.put(".gitignore", b"*\n")
        with contextlib.suppress(OSError):  # the folder may be read-only, or another process may be first
            for partial in self._partials.iterdir():
                if partial.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    partial.unlink()

    def _path(self, key: str) -> Path:
        if "\0" in key or {"", ".", ".."} & set(key.split("/")):
            raise NotStored(f"{key!r} is not a key")
        return self.root / key

    def _write(self, path: Path, data: bytes | Path) -> None:
        self._partials.mkdir(parents=True, exist_ok=True)
        partial = self._partials / secrets.token_hex(8)
        try:
            with partial.open("wb") as file:
                if isinstance(data, Path):
                    with data.open("rb") as source:
                        shutil.copyfileobj(source, file)
                else:
                    file.write(data)
                file.flush()
                os.fsync(file.fileno())
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    async def _read(self, key: str, reader: Callable[[Path], _T]) -> _T:
        def read() -> _T:
            try:
                return reader(self._path(key))
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                raise NotStored(f"the store has no {key}") from None

        return await self._do(read)

    async def _do(self, action: Callable[[], _T]) -> _T:
        try:
            return await asyncio.to_thread(action)
        except OSError as error:
            raise StoreDown(f"the store at {self.root} cannot be used: {error.strerror}") from error
