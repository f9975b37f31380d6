"""One try's workspace."""

import asyncio
import errno
import itertools
import posixpath
from collections.abc import Iterable
from pathlib import Path
from types import NoneType
from typing import Annotated

from pydantic import Field

from evalfarm.core.errors import SetupFailed
from evalfarm.core.limits import MAX_FILE_BYTES, MIB
from evalfarm.errors import FileMissing, UsageError
from evalfarm_guest import ignores, wire
from evalfarm_guest.snapshot import Change
from evalfarm_worker.current_try import Handler, Try, eval_call
from evalfarm_worker.sandboxes.guest import OperationFailed
from evalfarm_worker.workspace import entries
from evalfarm_worker.workspace.diff import render

#: A file's length, and some of it.
_Piece = tuple[int, Annotated[bytes, Field(max_length=wire.CHUNK_BYTES)]]
#: The causes that lie in the path, as opposed to a full or failing disk.
_BAD_PATH = frozenset({
    errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EACCES, errno.EPERM, errno.EROFS,
    errno.ELOOP, errno.ENAMETOOLONG, errno.ENXIO, errno.ETXTBSY, errno.EBUSY, errno.EINVAL,
})  # fmt: skip
#: Only a pattern that matches every name matches this one.
_ANY_NAME = "\0"


class Workspace:
    def __init__(self, this: Try) -> None:
        self._this = this
        self._guest = this.sandbox.guest
        self._environment = this.cell.environment
        self._files = {_normal(path): data for path, data in self._environment.files.items()}
        self.calls: dict[str, Handler] = {
            "read_file": self._read_file,
            "write_file": self._write_file,
            "upload": self._upload,
        }

    async def fill(self) -> None:
        """Sends the environment's folder and files."""
        parts = [entries.of_data("file", path, data) for path, data in self._files.items()]
        try:
            if self._environment.workspace is not None:
                parts.insert(0, entries.of_path(self._in_project(self._environment.workspace), ""))
            await self._put(itertools.chain(*parts), pristine=True)
        except UsageError as error:
            raise SetupFailed(str(error)) from None

    async def snapshot(self) -> None:
        """Marks the state from which `diff` counts."""
        await self._guest.ask(NoneType, "snapshot", ignores=self._ignore_files_above())

    async def diff(self) -> str:
        """The changes since the snapshot, as a unified diff."""
        changes, more = await self._guest.ask(tuple[tuple[Change, ...], int], "changes")
        if not changes:
            return ""
        return await asyncio.to_thread(render, changes, more, self._original, self._this.redact)

    @eval_call
    async def _read_file(self, path: str) -> bytes:
        def piece(offset: int) -> dict[str, object]:
            return {"path": path, "offset": offset, "size": wire.CHUNK_BYTES}

        try:
            size, first = await self._guest.ask(_Piece, "read", **piece(0))
            if size > MAX_FILE_BYTES:
                raise UsageError(
                    f"{path} has {size:,} bytes; c.read_file takes up to {MAX_FILE_BYTES // MIB} MiB"
                )
            offsets = range(wire.CHUNK_BYTES, size, wire.CHUNK_BYTES)
            rest = await self._guest.ask_each(_Piece, "read", map(piece, offsets))
        except OperationFailed as error:
            if error.errno in _BAD_PATH:
                raise FileMissing(f"the sandbox has no file to read at {path} ({error.cause})") from None
            raise
        content = b"".join([first, *(data for _, data in rest)])
        # A large file takes seconds, in which the worker must go on renewing its leases.
        return await asyncio.to_thread(self._this.redact.binary, content)

    @eval_call
    async def _write_file(self, path: str, data: bytes) -> None:
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(f"c.write_file takes up to {MAX_FILE_BYTES // MIB} MiB, not {len(data):,} bytes")
        await self._put(entries.of_data("content", path, data))

    @eval_call
    async def _upload(self, project_path: str, path: str) -> None:
        source = self._in_project(project_path)
        into_folder = path.endswith("/") and not source.is_dir()
        await self._put(entries.of_path(source, _normal(path + source.name if into_folder else path)))

    async def _put(self, written: Iterable[entries.Entry], *, pristine: bool = False) -> None:
        pieces = ({"entries": batch, "pristine": pristine} for batch in entries.batches(written))
        try:
            await self._guest.ask_each(NoneType, "put", pieces)
        except OperationFailed as error:
            if error.errno in _BAD_PATH:
                raise UsageError(f"a file cannot be written in the sandbox ({error.cause})") from None
            raise

    def _in_project(self, path: str) -> Path:
        """A link in the bundle can point anywhere on the worker, so the path is resolved first."""
        root = self._this.root.resolve()
        try:
            source = (root / path).resolve(strict=True)
        except (OSError, RuntimeError, ValueError):
            source = None
        if source is None or not source.is_relative_to(root):
            raise UsageError(
                f'the project has no "{path}"; give a path from its root, '
                "and list a git-ignored one under `include` in evalfarm.toml"
            )
        return source

    def _original(self, path: str) -> bytes | None:
        """What `fill` sent for a path, which the guest names."""
        if path in self._files:
            return self._files[path]
        try:
            source = self._in_project(f"{self._environment.workspace}/{path}")
            return source.read_bytes() if source.stat().st_size <= wire.MAX_DIFFED_BYTES else None
        except (UsageError, OSError):
            return None

    def _ignore_files_above(self) -> list[tuple[str, str]]:
        """The project's ignore files that apply to the workspace from outside it, outermost first."""
        inside = Path(self._environment.workspace or ".")
        files = ((folder, self._this.root / folder / ".gitignore") for folder in reversed(inside.parents))
        found = [
            (f"{inside.relative_to(folder)}/", file.read_text(errors="replace"))
            for folder, file in files
            if file.is_file() and not file.is_symlink() and file.stat().st_size <= wire.MAX_DIFFED_BYTES
        ]
        # One that hides the whole workspace, which `include` then brought along, would empty every diff.
        return [
            (above, text)
            for above, text in found
            if not ignores.ignored(ignores.parse(text, above), _ANY_NAME, _ANY_NAME, is_folder=False)
        ]


def _normal(path: str) -> str:
    """A path in the sandbox, from the workspace if it is within it."""
    return posixpath.normpath(posixpath.join(wire.WORKSPACE, path)).removeprefix(f"{wire.WORKSPACE}/")
