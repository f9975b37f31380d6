"""Starts the guest: `python -m evalfarm_guest control=DIGEST relay=DIGEST scratch=FOLDER ...`.

It listens on `host=ADDRESS`, or on the socket `fd=NUMBER`. With `user=NAME` it becomes that user.
`idle=SECONDS` is how long it lives without word from a worker.
"""

import os
import signal
import socket
import sys
import time
from threading import Thread

from evalfarm_guest import account, wire
from evalfarm_guest.door import Door
from evalfarm_guest.operations import Operations
from evalfarm_guest.processes import Processes
from evalfarm_guest.session import Session


def main(options: dict[str, str]) -> None:
    if os.getpid() != 1:
        sys.exit("the guest must be the first process of its own PID namespace")
    # A namespace's first process gets only the signals that it handles, so it handles none.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    processes = Processes(account.assume(options.get("user"), options["scratch"]))
    session = Session(Operations(processes, options["scratch"]).table)
    door = Door(_listen(options), session, control=options["control"], relay=options["relay"])
    Thread(target=door.serve, daemon=True).start()
    Thread(target=_exit_when_forgotten, args=(session, float(options.get("idle", 300))), daemon=True).start()
    processes.reap()


def _listen(options: dict[str, str]) -> socket.socket:
    if "fd" in options:
        return socket.socket(fileno=int(options["fd"]))
    if not options["host"] and socket.has_dualstack_ipv6():
        return socket.create_server(("", wire.PORT), family=socket.AF_INET6, dualstack_ipv6=True, backlog=512)
    return socket.create_server((options["host"], wire.PORT), backlog=512)


def _exit_when_forgotten(session: Session, seconds: float) -> None:
    while (left := session.heard_at + seconds - time.monotonic()) > 0:
        time.sleep(left)
    print(f"no worker was attached for {seconds:g} s", file=sys.stderr, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(dict(argument.split("=", 1) for argument in sys.argv[1:]))
