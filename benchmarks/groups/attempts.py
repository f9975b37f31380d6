"""Many short attempts in pods, from the command's start to its end."""

from collections.abc import Iterator

from benchmarks.peers.inspect import Inspect
from benchmarks.rows import Row
from benchmarks.site import Site, command, seconds

_AT_ONCE = 16


def measure(site: Site) -> Iterator[Row]:
    count, ours, theirs = site.size(40, quick=2), [], []
    peer = Inspect(site)
    with site.farm_on_cluster(["scheduler", "worker"], EVALFARM_SLOTS=_AT_ONCE) as farm:
        project = site.project(farm.client_env)
        for _ in range(site.size(3, quick=1)):
            ours.append(seconds(command, project, "run", "evals/pods_eval.py", "-k", "busy", "--runs", count))
            site.await_no_pods()
            theirs.append(seconds(peer.run, "busy", count, _AT_ONCE))
            site.await_no_pods()
    yield Row(
        f"{count} attempts, {_AT_ONCE} at once, 20 files and 20 commands each", ours, theirs, must=3, goal=5
    )
