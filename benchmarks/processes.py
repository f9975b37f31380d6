"""CPU time, from /proc."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

_TICKS = os.sysconf("SC_CLK_TCK")
_GLANCE_SECONDS = 0.1
_CALM_CORES = 0.45


def cpu_seconds(pids: Iterable[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / _TICKS


def await_calm(seconds: float) -> None:
    """Waits, at most this long, until the machine has finished with whatever came before."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        before = _busy_seconds()
        time.sleep(_GLANCE_SECONDS)
        if _busy_seconds() - before < _CALM_CORES * _GLANCE_SECONDS:
            return


def _busy_seconds() -> float:
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + softirq) / _TICKS
