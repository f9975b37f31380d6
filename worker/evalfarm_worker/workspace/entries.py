"""Files and folders as the entries that the guest writes, in batches that each fill a frame."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalfarm_guest import wire
from evalfarm_guest.files import Kind

Entry = tuple[Kind, str, int, bytes | memoryview]

#: Small enough that reading a batch does not hold up the worker's other attempts.
_BATCH_ENTRIES = 250


def of_data(kind: Kind, path: str, data: bytes) -> Iterator[Entry]:
    for piece in wire.chunks(data):
        yield kind, path, 0o644, piece
        kind = "more"


def of_path(source: Path, target: str) -> Iterator[Entry]:
    """A file, or a folder with all that it holds. Links are sent as links, and never followed."""
    waiting = [(os.fspath(source), target)]
    while waiting:
        here, there = waiting.pop()
        status = os.lstat(here)
        mode = status.st_mode
        if stat.S_ISDIR(mode):
            yield "folder", there or ".", 0o755, b""
            prefix = f"{there}/" if there else ""
            waiting += [(entry.path, prefix + entry.name) for entry in os.scandir(here)]
        elif stat.S_ISLNK(mode):
            yield "link", there, 0, os.readlink(os.fsencode(here))  # noqa: PTH115
        elif stat.S_ISREG(mode):
            yield from _of_file(here, there, status)


def _of_file(source: str, target: str, status: os.stat_result) -> Iterator[Entry]:
    mode = 0o755 if status.st_mode & stat.S_IXUSR else 0o644
    with open(source, "rb") as file:  # noqa: PTH123
        for start in range(0, status.st_size or 1, wire.CHUNK_BYTES):
            yield "more" if start else "file", target, mode, file.read(min(status.st_size, wire.CHUNK_BYTES))


def batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += len(entry[3])
        if size >= wire.CHUNK_BYTES or len(batch) == _BATCH_ENTRIES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
