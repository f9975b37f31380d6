"""Reading a project's bundle: a gzipped tar of files, folders and symbolic links."""

import functools
import gzip
import os
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from evalfarm.core.limits import MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES, MAX_UNPACKED_BYTES, MIB
from evalfarm.errors import UsageError

#: A tar ends with up to 10 KiB of padding.
_MAX_TRAILER_BYTES = MIB
_MAX_PATH_LENGTH = 4096


def check(archive: Path) -> None:
    """Raises `UsageError` if the bundle is damaged, too large, or would write outside its folder."""
    _read(archive, lambda tar, member: None)


def unpack(archive: Path, target: Path) -> None:
    """Unpacks into an empty or missing folder, keeping run bits, links and empty folders.

    It refuses what `check` refuses. A link may point anywhere, but nothing is written through one.
    """

    @functools.cache
    def make_folder(name: str) -> None:
        (target / name).mkdir(parents=True, exist_ok=True)

    def write(tar: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        name = posixpath.normpath(member.name)
        make_folder(name if member.isdir() else posixpath.dirname(name))
        if member.issym():
            (target / name).symlink_to(member.linkname)
        elif source := tar.extractfile(member):
            with open(f"{target}/{name}", "xb") as file:  # noqa: PTH123 (pathlib is slow)
                shutil.copyfileobj(source, file)
                os.fchmod(file.fileno(), 0o755 if member.mode & 0o100 else 0o644)

    target.mkdir(parents=True, exist_ok=True)
    _read(archive, write)


def excess(*, files: int = 0, unpacked: int = 0, packed: int = 0) -> str | None:
    """Words the limit that a bundle of these sizes is past, if any."""
    if files > MAX_BUNDLE_FILES:
        return f"the bundle has more than {MAX_BUNDLE_FILES:,} files"
    if unpacked > MAX_UNPACKED_BYTES:
        return f"the bundle is larger than {MAX_UNPACKED_BYTES // MIB:,} MiB unpacked"
    if packed > MAX_BUNDLE_BYTES:
        return f"the bundle is larger than {MAX_BUNDLE_BYTES // MIB:,} MiB compressed"
    return None


def _read(archive: Path, visit: Callable[[tarfile.TarFile, tarfile.TarInfo], None]) -> None:
    packed, unpacked = archive.stat().st_size, 0
    is_folder: dict[tuple[str, ...], bool] = {(): True}
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
            for files, member in enumerate(tar, 1):
                unpacked += member.size
                if limit := excess(files=files, unpacked=unpacked, packed=packed):
                    raise UsageError(limit)
                _admit(member, is_folder)
                visit(tar, member)
            # gzip verifies its checksum only on reaching the end.
            if len(stream.read(_MAX_TRAILER_BYTES)) == _MAX_TRAILER_BYTES:
                raise tarfile.ReadError("data follows its last file")
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UsageError(f"the bundle is damaged ({error}); send it again") from error


def _admit(member: tarfile.TarInfo, is_folder: dict[tuple[str, ...], bool]) -> None:
    """Refuses an entry that is unsafe after the entries so far, which `is_folder` remembers."""
    path = PurePosixPath(member.name).parts
    entry = f"the bundle's entry {member.name[:200]!r}"
    if not (member.isfile() or member.isdir() or member.issym()) or member.issparse() or member.size < 0:
        raise UsageError(f"{entry} is not a file, a folder or a symbolic link")
    if "\0" in member.name + member.linkname or len(member.name) > _MAX_PATH_LENGTH:
        raise UsageError(f"{entry} has an impossible name")
    if (
        member.name.startswith("/")
        or ".." in path
        or not all(is_folder.setdefault(path[:depth], True) for depth in range(len(path)))
    ):
        raise UsageError(f"{entry} would be written outside the bundle's folder")
    if path in is_folder and not (is_folder[path] and member.isdir()):
        raise UsageError(f"{entry} would replace an earlier one")
    is_folder[path] = member.isdir()
