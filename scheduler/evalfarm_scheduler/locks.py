"""File locks that say which runs a live private farm is driving."""

import contextlib
import fcntl
from pathlib import Path
from typing import IO


class RunLocks:
    """The kernel drops a lock when its process dies, however it dies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, IO[bytes]] = {}

    def take(self, run: str) -> bool:
        """Holds the run until `close`. False if another process does."""
        if run not in self._held:
            self._folder.mkdir(parents=True, exist_ok=True)
            file = (self._folder / run).open("ab")
            if not try_lock(file, fcntl.LOCK_EX):
                file.close()
                return False
            self._held[run] = file
        return True

    def is_held(self, run: str) -> bool:
        try:
            with (self._folder / run).open("rb") as file:
                return not try_lock(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def close(self) -> None:
        for run, file in self._held.items():
            with contextlib.suppress(OSError):
                (self._folder / run).unlink()
            file.close()


def try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
