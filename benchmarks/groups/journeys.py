"""The farm's own share of a journey: its model is a local server that answers at once."""

from collections.abc import Iterator

from benchmarks.rows import Row
from benchmarks.site import Site, attempts
from tests.models.pilot import pilot
from tests.models.stand_in import StandIn


def measure(site: Site) -> Iterator[Row]:
    with StandIn(pilot) as model:
        arguments = ("evals/journey_eval.py", "--runs", site.size(3, quick=1), "--concurrency", 1)
        scores = [attempt["scores"] for attempt in attempts(site.project(model.environ), *arguments)]
    yield Row(
        "A farm's first journey, which starts the browser and loads the model's client", [scores[0]["first"]]
    )
    yield Row("A journey of one click", [each["short"] for each in scores])
    yield Row("A journey of ten clicks", [each["long"] for each in scores])
