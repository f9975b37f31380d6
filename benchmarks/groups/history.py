"""Reading a short and a long history: with no server, from a farm, and over HTTP."""

from collections.abc import Iterator

from benchmarks.rows import Row
from benchmarks.site import Site, command, seconds
from tests.farm import Farm
from tests.studio.seed import Seed

_PROJECT = ("--project", "sweeps")


def measure(site: Site) -> Iterator[Row]:
    for runs, size in [(10, 100), site.size((1_000, 10_000), quick=(50, 400))]:
        local = site.project()
        store = local.root / ".evalfarm"
        seed = Seed(store)
        seed.nights(10, [8] * runs, project="sweeps")
        before, after = (seed.sweep(number, size // 20, runs=10).id for number in (1, 2))
        with Farm(site.folder(), ["scheduler"], {"EVALFARM_STORE": store}) as farm:
            remote = site.project(farm.client_env)
            for work, arguments, code in [
                (f"`runs`, of {runs:,}", ["runs"], 0),
                (f"`show`, {size:,} attempts", ["show", after], 0),
                ("`compare` of two such runs", ["compare", before, after], 0),
            ]:
                for place, project in {"no server": local, "from a farm": remote}.items():
                    yield Row(
                        f"{work}, {place}", [seconds(command, project, *arguments, *_PROJECT, code=code)]
                    )
            listing = [seconds(farm.get, "/api/runs?project=sweeps") for _ in range(5)]
            yield Row(f"`GET /api/runs`, of {runs:,}", listing)
