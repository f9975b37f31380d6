"""Files into and out of the sandbox. Relative paths start at the workspace, where the guest stays."""

import contextlib
import errno
import os
import stat
from typing import Literal

#: `file` replaces what is at its path, and never follows a link there. `content` writes as `open` does.
#: `more` carries on either. A `link` has its target as its data.
Kind = Literal["folder", "link", "file", "content", "more"]
#: A kind, a path, permission bits and data.
Entry = tuple[Kind, str, int, bytes]

_FLAGS = {"file": os.O_CREAT | os.O_EXCL, "content": os.O_CREAT | os.O_TRUNC, "more": os.O_APPEND}


def put(kind: Kind, path: str, mode: int, data: bytes) -> None:
    try:
        _make(kind, path, mode, data)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        _make(kind, path, mode, data)
    except FileExistsError:
        if kind != "folder" or not os.path.isdir(path):
            os.unlink(path)
            _make(kind, path, mode, data)


def _make(kind: Kind, path: str, mode: int, data: bytes) -> None:
    if kind == "folder":
        os.mkdir(path, mode)
    elif kind == "link":
        os.symlink(data, path)
    else:
        # Without O_NONBLOCK, a named pipe at the path would hold the guest for ever.
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | _FLAGS[kind], mode)
        try:
            write_all(descriptor, data)
        finally:
            os.close(descriptor)


def write_all(descriptor: int, data: bytes) -> None:
    left = memoryview(data)
    while left:
        left = left[os.write(descriptor, left) :]


def read(path: str, offset: int, size: int) -> tuple[int, bytes]:
    """A file's length, and a piece of it."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.ENOENT, "Not a regular file", path)
        file.seek(offset)
        return status.st_size, file.read(size) or b""


def nameless(folder: str) -> int:
    """Opens a file that is gone once it is closed. It keeps large data out of the sandbox's memory."""
    path = f"{folder}/{os.urandom(8).hex()}"
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    return descriptor
