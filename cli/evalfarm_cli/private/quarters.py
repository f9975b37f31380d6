"""What a farm on one machine stands on: a temporary folder and a Redis of its own."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evalfarm_cli.private.folder import clear_leftovers, farm_folder
from evalfarm_cli.private.redis import private_redis, wait_for_url


@dataclass(frozen=True)
class Quarters:
    folder: Path
    redis_url: str


@contextlib.contextmanager
def quarters(redis_url: str | None = None) -> Iterator[Quarters]:
    """Makes the folder this process's `TMPDIR`, and starts a Redis there unless one is named."""
    clear_leftovers()
    with farm_folder() as folder, contextlib.ExitStack() as stack:
        os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
        yield Quarters(folder, redis_url or wait_for_url(stack.enter_context(private_redis(folder)), folder))
