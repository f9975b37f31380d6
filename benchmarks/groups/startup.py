"""The command at its smallest, each time with a new private farm."""

from collections.abc import Iterator

from benchmarks.rows import Row
from benchmarks.site import Site, command, seconds


def measure(site: Site) -> Iterator[Row]:
    project = site.project()
    for work, arguments, must in [
        ("`evalfarm --help`", ["--help"], 0.2),
        ("A local run of one trivial attempt", ["run", "evals/trivial_eval.py"], 2),
        ("A local run of one capture", ["run", "evals/small_eval.py"], 3),
    ]:
        command(project, *arguments)  # compiles, and fills the file cache
        samples = [seconds(command, project, *arguments) for _ in range(site.size(5, quick=1))]
        yield Row(work, samples, must=must)
