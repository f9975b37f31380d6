"""A process that has evalfarm imported, and forks once per body, so that bodies share its pages.

On its standard input, a socket, it takes `fork` with two descriptors and answers with a process id,
or `end ID` and answers with that process's exit code. When the worker is gone, it ends every body.
"""

import contextlib
import ctypes
import gc
import os
import resource
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from evalfarm_worker.bodies import process

_PR_SET_PDEATHSIG = 1


def main(memory_bytes: int) -> None:
    sys.dont_write_bytecode = True  # the project's folder is shared, and parts of it become workspaces
    gc.freeze()  # or the first collection in each body would copy every page
    control = socket.socket(fileno=0)
    bodies: set[int] = set()
    with contextlib.suppress(ConnectionError):
        while True:
            request, descriptors, _, _ = socket.recv_fds(control, 64, 2)
            if not request:
                break
            if request == b"fork":
                if (answer := os.fork()) == 0:
                    control.detach()
                    _become_body(memory_bytes, *descriptors)
                bodies.add(answer)
                for descriptor in descriptors:
                    os.close(descriptor)
            else:
                bodies.remove(pid := int(request.split()[1]))
                answer = _end(pid)
            control.send(b"%d" % answer)
    for pid in bodies:
        _end(pid)


def _end(pid: int) -> int:
    """A body is reaped only here, so its id cannot have passed to another process."""
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _become_body(memory_bytes: int, channel: int, output: int) -> NoReturn:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        os.set_inheritable(channel, False)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
            Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, spare the worker
        process.main(socket.socket(fileno=channel))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]))
