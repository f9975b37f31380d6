"""What a farm holds: memory with many attempts running, and CPU with none."""

import time
from collections.abc import Iterator

from benchmarks.director import directing
from benchmarks.processes import cpu_seconds
from benchmarks.rows import Row
from benchmarks.site import Site, command
from tests.processes import family, pss_megabytes

_SETTLE_SECONDS = 5


def measure(site: Site) -> Iterator[Row]:
    count, idle_seconds = site.size(100, quick=4), site.size(15, quick=5)
    with site.farm_on_cluster(EVALFARM_SLOTS=count) as farm:
        project = site.project(farm.client_env)
        command(project, "run", "evals/small_eval.py")
        time.sleep(_SETTLE_SECONDS)
        daemons = [farm.redis, *(service for (service,) in farm.services.values())]
        pids = [pid for daemon in daemons for pid in family(daemon.process.pid)]
        before = cpu_seconds(pids)
        time.sleep(idle_seconds)
        share = 100 * (cpu_seconds(pids) - before) / idle_seconds
        yield Row("Idle farm with its Redis and browser, share of a core", [share], unit="%", must=3)

        with directing(project, "waiting", count):
            total = pss_megabytes(family(farm.services["worker"][0].process.pid))
        yield Row(f"Worker memory (PSS) per attempt, {count} at once", [total / count], unit="MB", must=15)
