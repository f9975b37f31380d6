"""Packs a bundle. The same files give the same bytes, whatever their times and owners."""

import gzip
import hashlib
import heapq
import io
import os
import stat
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from evalfarm.core.bundle import excess
from evalfarm.errors import UsageError
from evalfarm_cli.output.figures import size
from evalfarm_cli.project.contents import unreadable

_COMPRESSION = 3
_PIECE_BYTES = 64 * 1024


@dataclass(frozen=True)
class Bundle:
    #: A temporary file with no name, so that not even `kill -9` leaves it behind.
    file: IO[bytes]
    sha256: str
    size: int
    #: Each entry's path, to a text that changes when the entry does.
    digests: Mapping[str, str]


@contextmanager
def pack(root: Path, names: Sequence[str]) -> Iterator[Bundle]:
    with tempfile.TemporaryFile() as file:
        try:
            digests = _write(file, root, [_describe(root, name) for name in names])
        except OSError as error:
            raise unreadable(error) from None
        packed = file.tell()
        yield Bundle(file, _sha256(file), packed, digests)


def _describe(root: Path, name: str) -> tarfile.TarInfo:
    member, status = tarfile.TarInfo(name), os.lstat(f"{root}/{name}")
    if stat.S_ISLNK(status.st_mode):
        member.type, member.linkname = tarfile.SYMTYPE, str((root / name).readlink())
    elif stat.S_ISDIR(status.st_mode):
        member.type = tarfile.DIRTYPE
    else:
        member.size = status.st_size
    member.mode = 0o755 if status.st_mode & stat.S_IXUSR else 0o644
    return member


def _write(file: IO[bytes], root: Path, members: Sequence[tarfile.TarInfo]) -> dict[str, str]:
    _refuse(excess(unpacked=sum(member.size for member in members)), members)
    digests = {}
    with (
        gzip.GzipFile("", "wb", _COMPRESSION, file, mtime=0) as stream,
        io.BufferedWriter(stream, _PIECE_BYTES) as buffered,
        tarfile.open(fileobj=buffered, mode="w") as tar,
    ):
        for member in members:
            if member.isfile():
                with open(f"{root}/{member.name}", "rb") as source:  # noqa: PTH123 (pathlib is slow)
                    tar.addfile(member, source)
                    digests[member.name] = f"{member.mode:o} {_sha256(source)}"
            else:
                tar.addfile(member)
                digests[member.name] = f"-> {member.linkname}" if member.issym() else "folder"
            _refuse(excess(packed=file.tell()), members)
    _refuse(excess(packed=file.tell()), members)
    return digests


def _sha256(file: IO[bytes]) -> str:
    """`hashlib.file_digest` clears a 256 kB buffer each time, which costs more than a small file's hash."""
    file.seek(0)
    digest = hashlib.sha256()
    while piece := file.read(_PIECE_BYTES):
        digest.update(piece)
    return digest.hexdigest()


def _refuse(limit: str | None, members: Sequence[tarfile.TarInfo]) -> None:
    if limit:
        largest = heapq.nlargest(3, members, key=lambda member: member.size)
        named = ", ".join(f"{member.name} ({size(member.size)})" for member in largest)
        raise UsageError(
            f"{limit}; list what the evals do not need in .gitignore. The largest files: {named}"
        )
