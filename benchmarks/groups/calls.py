"""Single calls into a pod, timed in the eval."""

from collections.abc import Iterator
from datetime import datetime

from benchmarks.peers.inspect import Inspect
from benchmarks.project.evals.workload import SMALL_FILES
from benchmarks.rows import Row
from benchmarks.site import Site, attempts

_WITHIN_A_TENTH = 1 / 1.1


def measure(site: Site) -> Iterator[Row]:
    ours: list[dict[str, float]] = []
    theirs: list[dict[str, float]] = []
    peer, count = Inspect(site), site.size(2, quick=1)
    with site.farm_on_cluster(["scheduler", "worker"], EVALFARM_SLOTS=1) as farm:
        project = site.project(farm.client_env).write(SMALL_FILES)
        for _ in range(site.size(3, quick=1)):
            for attempt in attempts(project, "evals/pods_eval.py", "-k", "calls", "--runs", count):
                began = datetime.fromisoformat(attempt["started_at"]).timestamp()
                ours.append({**attempt["scores"], "began": began})
            site.await_no_pods()
            theirs += peer.run("calls", count, 1)
            site.await_no_pods()
    for figures in (*ours, *theirs):
        figures["start"] = figures["first"] - figures["began"]
        figures.setdefault("folder", figures["small"])  # Inspect copies a folder file by file

    for work, name, must, goal in [
        ('One `c.exec("true")`', "exec", 10, 20),
        ("50 files of 2 kB in, a call each", "small", 20, 50),
        ("The same as one folder", "folder", 20, 50),
        ("20 MB in", "in", _WITHIN_A_TENTH, 2),
        ("20 MB out", "out", _WITHIN_A_TENTH, 2),
        ("From a free slot to the first command", "start", _WITHIN_A_TENTH, 2),
    ]:
        yield Row(work, [each[name] for each in ours], [each[name] for each in theirs], must=must, goal=goal)
