"""Journeys, for the stand-in model of the tests, which finds what to click by its colour."""

import workload

from evalfarm import Context, Environment, evaluate


@evaluate("journeys", environment=Environment("site", workspace="apps/site"))
async def journeys(c: Context) -> None:
    app = await c.serve("python3 -m http.server $PORT")
    for name, clicks in {"first": 1, "short": 1, "long": 10}.items():
        goal = "; ".join(["click red"] * clicks)
        shot = c.capture(
            app, name=name, path="/counter.html", instructions=goal, model="openai-chat:stand-in"
        )
        c.score(name, await workload.timed(shot))
