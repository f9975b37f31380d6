"""Shots of a window and of a tall page, with and without their baselines."""

from pathlib import Path

import workload

from evalfarm import Context, Environment, evaluate

_EDITED = Path(__file__).with_name("edited.txt")


@evaluate("baselines", environment=Environment("site", workspace="apps/site"))
async def baselines(c: Context) -> None:
    app = await c.serve("python3 -m http.server $PORT")
    path = "/report.html?edited" if _EDITED.exists() else "/report.html"
    await c.capture(app, name="warm", path=path)
    for size, viewport in {"window": None, "tall": "full-page"}.items():
        for name, baseline in {f"{size}-plain": False, size: True}.items():
            shot = c.capture(app, name=name, path=path, viewport=viewport, baseline=baseline)
            c.score(name, await workload.timed(shot))
