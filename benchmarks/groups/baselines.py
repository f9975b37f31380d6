"""What `baseline=True` adds to a capture."""

from collections.abc import Iterator

from benchmarks.rows import Row
from benchmarks.site import Site, attempts, command, seconds

_RUN = ("evals/baseline_eval.py", "--concurrency", 1)


def measure(site: Site) -> Iterator[Row]:
    project, runs = site.project(), site.size(3, quick=1)
    attempts(project, *_RUN, code=1)
    yield Row("`approve` of two shots", [seconds(command, project, "approve", "latest")])
    same = attempts(project, *_RUN, "--runs", runs)
    changed = attempts(project.write({"evals/edited.txt": ""}), *_RUN, "--runs", runs, code=1)
    for name, size in {"window": "1280×720", "tall": "1280×10,000"}.items():
        yield Row(f"A {size} capture", [each["scores"][f"{name}-plain"] for each in same + changed])
        yield Row("– with a baseline that matches", [each["scores"][name] for each in same])
        yield Row("– with one that differs in every tenth line", [each["scores"][name] for each in changed])
