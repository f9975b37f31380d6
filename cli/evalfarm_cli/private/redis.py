"""A private farm's Redis: no port, nothing saved, and gone when its farm is."""

import contextlib
import ctypes
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from evalfarm_cli.errors import FarmUnusable

_PR_SET_PDEATHSIG = 1
_SOCKET = "redis.sock"
_LOG = "redis.log"


def find_redis() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


@contextlib.contextmanager
def private_redis(folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    program = find_redis()
    if program is None:
        raise FarmUnusable(
            "a farm on this machine needs redis-server or valkey-server. "
            "`evalfarm doctor --fix` installs it, or name a farm with --server"
        )
    options = ["--port", "0", "--unixsocket", str(folder / _SOCKET), "--save", "", "--dir", str(folder)]
    with (
        (folder / _LOG).open("wb") as log,
        subprocess.Popen(
            [program, *options],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,  # Ctrl-C is for the services, which need Redis while they drain
            preexec_fn=_die_with_parent,
        ) as server,
    ):
        try:
            yield server
        finally:
            server.kill()


def wait_for_url(server: subprocess.Popen[bytes], folder: Path) -> str:
    while not (folder / _SOCKET).exists():
        if server.poll() is not None:
            raise FarmUnusable(f"Redis did not start: {(folder / _LOG).read_text(errors='replace').strip()}")
        time.sleep(0.005)
    return f"unix://{folder / _SOCKET}"


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
