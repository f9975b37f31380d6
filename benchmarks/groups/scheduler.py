"""How quickly the scheduler takes a large run, and gets through it."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.processes import cpu_seconds
from benchmarks.rows import Row
from benchmarks.site import Site, command, seconds
from benchmarks.sweeps import SWEEP, sweeping
from tests.processes import peak_megabytes

_SLOTS = 500
#: Linear growth is 1.
_NEARLY_LINEAR = 1.25


class _Cost(NamedTuple):
    """Per attempt."""

    seconds: float
    megabytes: float


def measure(site: Site) -> Iterator[Row]:
    count = site.size(10_000, quick=500)
    with site.farm(["scheduler"]) as farm:
        project = site.project(farm.client_env)
        accepting = [seconds(command, project, *SWEEP, "--detach", BENCH_CASES=count) for _ in range(3)]
    yield Row(f"Accepting {count:,} cases: the whole `run --detach`", accepting, must=2)

    costs = []
    for size in (count, 10 * count):
        with sweeping(site, slots=_SLOTS) as farm:
            pid = farm.services["scheduler"][0].process.pid
            cpu, megabytes = cpu_seconds([pid]), peak_megabytes(pid)
            took = seconds(command, site.project(farm.client_env), *SWEEP, BENCH_CASES=size)
            cpu, megabytes = cpu_seconds([pid]) - cpu, peak_megabytes(pid) - megabytes
            redis = farm.redis.client().info()
        costs.append(_Cost(took / size, megabytes / size))
        yield Row(
            f"Dispatching and recording {size:,} attempts: the whole `run`",
            [size / took],
            unit="/s",
            must=300,
        )
        yield Row("– the scheduler's CPU time per attempt", [cpu / size])
        yield Row("– Redis's CPU time per attempt", [(redis["used_cpu_sys"] + redis["used_cpu_user"]) / size])
        yield Row("– growth of the scheduler's peak memory", [megabytes], unit="MB")
        yield Row("– Redis's peak memory", [redis["used_memory_peak"] / 1e6], unit="MB")
    for what, small, large in zip(("Time", "Memory"), *costs, strict=True):
        yield Row(
            f"{what} per attempt, larger run over smaller", [large / small], unit="×", must=_NEARLY_LINEAR
        )
