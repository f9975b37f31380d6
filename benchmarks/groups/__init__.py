"""The groups of measurements. Each can be run alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchmarks.groups import (
    attempts,
    baselines,
    calls,
    captures,
    footprint,
    history,
    journeys,
    retention,
    scheduler,
    startup,
    studio,
    workspace,
)
from benchmarks.peers import inspect
from benchmarks.rows import Row
from benchmarks.site import Site


@dataclass(frozen=True)
class Group:
    summary: str
    measure: Callable[[Site], Iterable[Row]]
    on_cluster: bool = True
    #: Fetches what the group needs, while there is still a way out.
    install: Callable[[], object] = lambda: None


GROUPS = {
    "attempts": Group("40 attempts in pods, beside Inspect", attempts.measure, install=inspect.install),
    "calls": Group(
        "commands, files and a pod's start, beside Inspect", calls.measure, install=inspect.install
    ),
    "captures": Group("screenshots of a pod, beside Playwright", captures.measure, install=captures.install),
    "footprint": Group("a worker's memory with 100 pods, and an idle farm's CPU", footprint.measure),
    "scheduler": Group("runs of 10,000 and 100,000 attempts, on stand-in workers", scheduler.measure),
    "retention": Group("dropping a run's files from S3, and pruning", retention.measure),
    "startup": Group("--help and the smallest local runs; no cluster", startup.measure, on_cluster=False),
    "journeys": Group(
        "moves, with a model that answers at once; no cluster", journeys.measure, on_cluster=False
    ),
    "baselines": Group(
        "comparing and approving screenshots; no cluster", baselines.measure, on_cluster=False
    ),
    "workspace": Group(
        "workspaces of up to 20,000 files, and diffs; no cluster", workspace.measure, on_cluster=False
    ),
    "history": Group(
        "listing, showing, comparing and exporting runs; no cluster", history.measure, on_cluster=False
    ),
    "studio": Group("the pages of a 10,000-attempt run; no cluster", studio.measure, on_cluster=False),
}
