"""`--out`: a run's record, kept files and reports, in a folder."""

import asyncio
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.errors import UsageError
from evalfarm_cli.errors import FarmUnusable, Missing

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client

_DOWNLOADS_AT_ONCE = 8


def prepare(folder: Path) -> None:
    """Called first, so that nobody pays for a run whose results have nowhere to go."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"--out {folder} cannot be used as a folder: {error.strerror}") from None


def file_path(attempt: AttemptRecord, file: Artifact) -> str:
    """Where a file lies in its run's folder. A record cannot send it anywhere else."""
    path = PurePosixPath(attempt.dir, file.path)
    if path.parts[:1] != ("attempts",) or ".." in path.parts or "\0" in str(path):
        raise FarmUnusable(f"the run's record names a file outside the run's folder: {str(path)!r}")
    return str(path)


async def export(client: "Client", record: RunRecord, folder: Path) -> list[str]:
    """Writes all that can be had, and words what could not."""
    from evalfarm_scheduler.studio.reports import write_reports

    (folder / "run.json").write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")
    kept = {
        file_path(a, file): file for a in record.attempts for file in (*a.artifacts, *a.files) if file.kept
    }
    problems: list[str] = []

    async def download(files: Iterator[tuple[str, Artifact]]) -> None:
        for path, file in files:
            try:
                data = await client.file(record.id, path)
            except Missing:
                problems.append(f"the farm no longer has {path}")
                continue
            if hashlib.sha256(data).hexdigest() != file.sha256:
                problems.append(f"the farm's {path} does not match its hash")
                continue
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)

    shared = iter(kept.items())
    async with asyncio.TaskGroup() as group:
        for _ in range(_DOWNLOADS_AT_ONCE):
            group.create_task(download(shared))
    write_reports(record, folder)
    return problems
