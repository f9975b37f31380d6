"""Measuring the page, and picturing it without disturbing it."""

import contextlib
import functools

from evalfarm.core.models.providers import Provider
from evalfarm.core.patience import patiently
from evalfarm_capture.controls import Controls, Region
from evalfarm_capture.devtools import Refused
from evalfarm_capture.journeys.texts import call
from evalfarm_capture.journeys.view import Layout, View

#: How long a page that is navigating may refuse to be measured.
_NAVIGATION_SECONDS = 10


async def measure(controls: Controls) -> Layout:
    ask = functools.partial(controls.send, "Page.getLayoutMetrics")
    metrics = await patiently(ask, Refused, _NAVIGATION_SECONDS)
    seen = metrics["cssVisualViewport"]
    window = Region(*(round(seen[name]) for name in ("pageX", "pageY", "clientWidth", "clientHeight")))
    return Layout(window, round(metrics["cssContentSize"]["height"]))


async def look(controls: Controls, provider: Provider) -> tuple[View, bytes]:
    """What the model is to be shown, and its PNG."""
    view = View.of(await measure(controls), provider)
    if view.region == view.layout.window:
        return view, await controls.picture()
    await _pin(controls, True)
    png = await controls.picture(view.region)
    await _pin(controls, False)
    return view, png


async def _pin(controls: Controls, pinned: bool) -> None:
    with contextlib.suppress(Refused):  # The next document starts at its top, with no pin.
        await controls.evaluate(call("pin.js", pinned))
