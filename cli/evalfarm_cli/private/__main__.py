"""The private farm's process. Its arguments are the services to run.

It reads its settings, as a line of JSON, from standard input, and writes the path of its socket to
standard output once it is ready. When standard input closes, the command is gone, and so it stops.
"""

import contextlib
import importlib
import json
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import TextIO

from evalfarm.errors import EvalfarmError
from evalfarm_cli.collector import collect_seldom
from evalfarm_cli.exits import code_for_error
from evalfarm_cli.private.quarters import Quarters, quarters
from evalfarm_cli.private.sandboxes import require_local_sandboxes

_GRACE_SECONDS = 20


def main(services: list[str]) -> int:
    collect_seldom()
    lifeline, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def answer(**fields: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(answers.fileno(), f"{json.dumps(fields)}\n".encode())

    try:
        if "worker" in services:
            require_local_sandboxes()
        with quarters() as place:
            socket = str(place.folder / "api.sock")
            _host(services, place, socket, lifeline, lambda: answer(socket=socket))
    except EvalfarmError as error:
        answer(problem=str(error))
        return code_for_error(error)
    except KeyboardInterrupt:
        pass
    return 0


def _host(
    services: list[str], place: Quarters, socket: str, lifeline: TextIO, ready: Callable[[], None]
) -> None:
    from evalfarm.core.settings import Settings
    from evalfarm_cli.hosting import MODULES, host

    for service in services:  # while the command packs a large project
        if not select.select([lifeline], [], [], 0)[0]:
            importlib.import_module(MODULES[service])
    if not (line := lifeline.readline()):
        return
    overrides = {
        "private": True,
        "redis_url": place.redis_url,
        "socket": socket,
        "sandbox": "local",
        "drain": 0,
        # The variables of these names are meant for the farm that `--server` names, or for `serve`.
        "token": None,
        "read_token": None,
        "read_only": False,
        "metrics_port": None,
        "ui": False,
        **json.loads(line),
    }
    concurrency = overrides.pop("concurrency", None)
    settings = Settings.read(os.environ, **overrides)
    if concurrency and "slots" not in settings.model_fields_set:
        settings = settings.model_copy(update={"slots": max(settings.slots, concurrency)})
    threading.Thread(target=_stop_when_cut, args=[lifeline.fileno()], daemon=True).start()
    try:
        host(settings, services, ready)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _stop_when_cut(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    os._exit(
        main(sys.argv[1:])
    )  # all is cleaned up, and the command need not wait for the interpreter's teardown
