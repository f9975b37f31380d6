"""A scheduler with a stand-in worker, for runs that are larger than this machine could hold."""

import contextlib
import sys
from collections.abc import Iterator

from benchmarks.site import Site
from tests.farm import REPOSITORY, Daemon, Farm, until

SWEEP = ("run", "evals/sweep_eval.py")


@contextlib.contextmanager
def sweeping(site: Site, *, slots: int, files: int = 0) -> Iterator[Farm]:
    with site.farm(["scheduler"], EVALFARM_SLOTS=slots) as farm:
        stand_in = [sys.executable, "-m", "benchmarks.stand_in", files]
        with Daemon(stand_in, farm.folder / "stand-in.log", farm.env, REPOSITORY):
            until(lambda: farm.get("/api/health")["workers"]["count"], "the stand-in worker")
            yield farm
