"""The command's handle on its private farm. It imports little, so that the farm can start first."""

import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalfarm.core.text import clean
from evalfarm.errors import UsageError
from evalfarm_cli import exits
from evalfarm_cli.errors import FarmUnusable
from evalfarm_cli.private.folder import clear_leftovers
from evalfarm_cli.project.root import HISTORY_FOLDER

ALL_SERVICES = ("scheduler", "worker", "capture-node")


class PrivateFarm:
    def __init__(self, process: subprocess.Popen[bytes], store: Path) -> None:
        self.process = process
        self.store = store
        self.begun = False

    def begin(self, **settings: object) -> None:
        """Lets the services start. Until now the farm has only been importing, and has touched nothing."""
        assert self.process.stdin
        if not self.begun:
            self.begun = True
            with contextlib.suppress(BrokenPipeError):  # `socket` reports why
                self.process.stdin.write(f"{json.dumps({'store': str(self.store), **settings})}\n".encode())

    def socket(self) -> str:
        """Waits until the services are ready."""
        assert self.process.stdout
        self.begin()
        answer: dict[str, str] = json.loads(self.process.stdout.readline() or "{}")
        if "socket" in answer:
            return answer["socket"]
        kind = UsageError if self.process.wait() == exits.USAGE else FarmUnusable
        raise kind(
            answer.get("problem", "the farm on this machine did not start; `evalfarm doctor` may say why")
        )


@contextlib.contextmanager
def private_farm(root: Path, services: Sequence[str]) -> Iterator[PrivateFarm]:
    """Starts the farm in a session of its own, out of reach of the terminal's signals."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "evalfarm_cli.private", *services],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    relay = threading.Thread(target=_relay, args=[process], daemon=True)
    relay.start()
    try:
        yield PrivateFarm(process, root / HISTORY_FOLDER)
    finally:
        assert process.stdin
        process.stdin.close()
        if process.wait() < 0:
            clear_leftovers()
        relay.join(1)


def _relay(process: subprocess.Popen[bytes]) -> None:
    """The farm's warnings go through `sys.stderr`, which the live display keeps above itself."""
    assert process.stderr
    for line in process.stderr:
        print(clean(line.decode(errors="replace")).rstrip(), file=sys.stderr)
