"""Removing files from S3: by a run's own retention, and by `evalfarm prune`."""

import time
from collections.abc import Iterator
from datetime import datetime

from benchmarks.rows import Row
from benchmarks.site import Site, command, seconds
from benchmarks.sweeps import SWEEP, sweeping

_FILES_EACH = 4


def measure(site: Site) -> Iterator[Row]:
    with sweeping(site, slots=32, files=_FILES_EACH) as farm:
        project = site.project(farm.client_env)
        for count in (5, site.size(500, quick=25)):
            files = f"{count * _FILES_EACH:,} files"
            for keep in ("all", "none"):
                result = command(project, *SWEEP, "--json", BENCH_CASES=count, BENCH_KEEP=keep)
                ended, attempts = time.time(), result.record["attempts"]
                last = max(datetime.fromisoformat(each["started_at"]) for each in attempts).timestamp()
                yield Row(
                    f"From the last attempt to the command's end, keeping {keep} of {files}", [ended - last]
                )
            yield Row(
                f"`prune` of those runs, {files}", [seconds(command, project, "prune", "--older-than", "0s")]
            )
            if farm.get("/api/runs")["total"] > 1:  # the latest is spared, as the next one's reference
                raise RuntimeError("prune left runs behind")
