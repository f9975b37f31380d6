"""Small and large workspaces: getting them into a local sandbox, and the diff of a turn."""

import time
from collections.abc import Iterator

from benchmarks.rows import Row
from benchmarks.site import Site, attempts

_FILES_PER_FOLDER = 100


def measure(site: Site) -> Iterator[Row]:
    for count in (200, site.size(20_000, quick=2_000)):
        project = site.project().write(
            {
                f"tree/part-{number // _FILES_PER_FOLDER}/{number}.js": _module(number)
                for number in range(count)
            }
        )
        began = time.perf_counter()
        (attempt,) = attempts(project, "evals/workspace_eval.py")
        yield Row(f"A local run of two turns in {count:,} files of 1 kB", [time.perf_counter() - began])
        yield Row("– filling the workspace", [attempt["phases"]["setup"]])
        yield Row("– a turn that edits ten files, with its diff", [attempt["scores"]["few"]])
        yield Row("– a turn that edits them all, with its diff", [attempt["scores"]["all"]])


def _module(number: int) -> bytes:
    return "".join(f"export const value{line} = {number * line:9};\n" for line in range(30)).encode()
