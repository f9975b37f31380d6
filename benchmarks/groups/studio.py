"""The studio in Chromium, and the reports."""

from collections.abc import Iterator

from benchmarks.rows import Row
from benchmarks.site import Site
from tests.studio import benchmark


def measure(site: Site) -> Iterator[Row]:
    size = site.size(10_000, quick=200)
    for what, took in benchmark.measure(size, site.folder()).items():
        yield Row(f"{size:,} attempts: {what}", [took], must=1 if what.startswith("run") else None)
