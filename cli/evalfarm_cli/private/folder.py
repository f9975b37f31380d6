"""A private farm's temporary folder, which holds its sockets and its sandboxes."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "evalfarm-"
_LOCK = "farm.lock"
#: A socket's path can have about 100 bytes, and some lie three folders down.
_LONGEST_PARENT = 32


@contextlib.contextmanager
def farm_folder() -> Iterator[Path]:
    """A new folder that only this user can enter. Its lock shows that its farm is alive."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=_parent(), ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with (folder / "unlocked").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path(lock.name).rename(folder / _LOCK)
            yield folder


def clear_leftovers() -> None:
    """Removes the folders of this user's farms that were killed."""
    for path in _parent().glob(f"{_PREFIX}*/{_LOCK}"):
        with contextlib.suppress(OSError), path.open() as lock:
            if path.parent.lstat().st_uid == os.getuid():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Unlike `shutil.rmtree`, a temporary folder also gets rid of read-only contents.
                with farm_folder() as own:
                    path.parent.rename(own / "leftover")


def _parent() -> Path:
    usual = tempfile.gettempdir()
    return Path(usual if len(os.fsencode(usual)) <= _LONGEST_PARENT else "/tmp")
