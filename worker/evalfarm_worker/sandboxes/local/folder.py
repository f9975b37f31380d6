"""A local sandbox's folder on this machine. One that a killed worker left is removed by the next."""

import asyncio
import contextlib
import fcntl
import os
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

_PREFIX = "evalfarm-sandbox-"
#: Made only once the folder is locked, so that a new folder is never taken for an abandoned one.
_MARKER = "claimed"


@contextlib.asynccontextmanager
async def sandbox_folder() -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH)
        (folder / _MARKER).touch()
        yield folder
    finally:
        try:
            await _remove(folder)
        finally:
            os.close(lock)


async def remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, lock)
            if os.fstat(lock).st_uid == os.getuid() and (folder / _MARKER).exists():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                await _remove(folder)


async def _remove(folder: Path) -> None:
    # These cope with any depth and with folders that were made read-only, and follow no link.
    script = 'rm -rf -- "$0" || { chmod -R u+rwX -- "$0"; rm -rf -- "$0"; }'
    removal = await asyncio.create_subprocess_exec(
        "/bin/sh", "-c", script, folder, stderr=asyncio.subprocess.DEVNULL, start_new_session=True
    )
    await removal.wait()
