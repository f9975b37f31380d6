"""Other processes, as /proc shows them. Any may end while it is being looked at."""

import contextlib
import re
from pathlib import Path


def proc(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def descendants(pid):
    """Each comes before its own children."""
    children = []
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            children += map(int, proc(pid, f"task/{task.name}/children").split())
    return [each for child in children for each in (child, *descendants(child))]


def family(pid):
    return [pid, *descendants(pid)]


def pss_megabytes(pids):
    return sum(_megabytes(pid, "smaps_rollup", b"Pss") for pid in pids)


def peak_megabytes(pid):
    return _megabytes(pid, "status", b"VmHWM")


def _megabytes(pid, name, field):
    return sum(map(int, re.findall(rb"(?m)^%b:\s+(\d+) kB" % field, proc(pid, name)))) * 1024 / 1e6


def is_alive(pid):
    return proc(pid, "stat").rpartition(b") ")[2][:1] not in (b"", b"Z")


def browsers_of(node):
    """The main process of a capture node's browser. A wrapper script, if there is one, comes before it."""
    commands = {pid: proc(pid, "cmdline") for pid in descendants(node)}
    return [pid for pid, line in commands.items() if b"-debugging-pipe" in line and b"--type=" not in line]
