"""Opening a page, and the ways to wait for it. Only the shot's timeout ends those that have no bound."""

import asyncio
import contextlib
import time
from collections.abc import Collection

from evalfarm.core.shots.job import STILL_STARTING, Until, Visit
from evalfarm.errors import CaptureFailed, UsageError
from evalfarm_capture.devtools import Refused
from evalfarm_capture.journal import clip
from evalfarm_capture.tab import Tab
from evalfarm_capture.traffic import IDLE_REQUESTS, explain

IDLE_SECONDS = 0.5
#: A browser hides text for three seconds while its font loads, and then draws it in the fallback.
PATIENCE_SECONDS = 3.3
_LOOK_SECONDS = 0.1
_RELOAD_SECONDS = 1
_BESIDE_THE_LOAD = ("XHR", "Fetch", "Media", "Ping", "Preflight", "Prefetch", "Other")
#: What a server that is restarting does to a connection.
_DROPPED = tuple(
    f"net::ERR_{name}"
    for name in ("SOCKS_CONNECTION_FAILED", "EMPTY_RESPONSE", "CONNECTION_RESET", "CONNECTION_CLOSED")
)


class NotReady(CaptureFailed):
    """The app is starting or restarting. The worker polls it again, without holding a browser."""


async def open_page(tab: Tab, visit: Visit) -> None:
    tab.traffic.may_look_away = visit.wait != "idle" and not visit.instructions
    try:
        going = await tab.session.send("Page.navigate", {"url": visit.url})
    except Refused:
        raise UsageError(f"the browser cannot open {clip(visit.url)}; check the capture's path") from None
    if going.get("errorText") == "net::ERR_ABORTED":
        raise CaptureFailed(
            f"{clip(visit.url)} is {'a download' if going.get('isDownload') else 'empty'}, and not a page"
        )
    await tab.until(lambda: tab.document.url != "about:blank")
    await _loaded_for_good(tab)
    if tab.traffic.is_vite and tab.traffic.stale_script:  # its order to reload came before the page listened
        stale = tab.document
        with contextlib.suppress(Refused):  # it has just begun to reload after all
            await tab.session.send("Page.reload")
        await tab.until(lambda: tab.document is not stale)
        await _loaded_for_good(tab)
    request = tab.traffic.documents.get(tab.document.loader)
    if request and request.url.startswith(f"{visit.origin}/"):
        if request.status in STILL_STARTING:
            raise NotReady(f"it answered the browser with {request.status}")
        if tab.document.unreachable and request.error in _DROPPED:
            raise NotReady(f"the browser got no answer ({explain(request.error)})")
    status_of(tab)


async def _loaded_for_good(tab: Tab) -> None:
    await loaded(tab)
    while await reloads(tab):
        await loaded(tab)


async def reloads(tab: Tab) -> bool:
    """Whether a page that may have met a cold Vite goes on to reload. Each document is waited for once.

    Vite finds new dependencies, bundles them all again, and then has the page reload. Until then the old
    ones answer 504 or 404, or the page has some of each and throws.
    """
    document, stale = tab.document, tab.traffic.stale_script
    if document.reload_awaited or not (stale or (tab.traffic.is_vite and tab.journal.errors.count)):
        return False
    document.reload_awaited = True
    seconds = PATIENCE_SECONDS if stale else _RELOAD_SECONDS
    return await tab.until(lambda: tab.document is not document or tab.navigating, seconds)


def status_of(tab: Tab) -> int:
    """The HTTP status of the document on show, or 0 if it was not seen. Raises if there is none to show."""
    request = tab.traffic.documents.get(tab.document.loader)
    status = request.status if request else 0
    # An error with no body is an answer too, though the browser shows its own page for it.
    if tab.document.unreachable and status < 400:
        reason = f" ({explain(request.error)})" if request and request.error else ""
        raise CaptureFailed(f"the browser could not open {clip(tab.document.url)}{reason}")
    return status


async def wait(tab: Tab, until: Until) -> None:
    if until == "idle":
        await idle(tab)
    elif until != "load":
        await asyncio.sleep(until)
    await loaded(tab)


async def loaded(tab: Tab) -> None:
    """The load event, which a font that never arrives would hold back for ever."""

    def done() -> bool:
        return tab.document.loaded and not tab.navigating

    while not await tab.until(done, _LOOK_SECONDS):
        document = tab.document
        if await _only_fonts_are_overdue(tab):
            document.loaded = True


async def _only_fonts_are_overdue(tab: Tab) -> bool:
    late, parsed_at = time.monotonic() - PATIENCE_SECONDS, tab.document.parsed_at
    holding = [request for request in tab.traffic.in_flight.values() if request.kind not in _BESIDE_THE_LOAD]
    if parsed_at is None or any(request.kind != "Font" or request.began > late for request in holding):
        return False
    if holding or not tab.traffic.looked_away:
        return bool(holding)
    try:
        return parsed_at < late and bool(await tab.evaluate("onlyFontsAreLoading()"))
    except Refused:
        return False


async def idle(tab: Tab) -> None:
    """At most `IDLE_REQUESTS` in flight for `IDLE_SECONDS`, counted from now."""
    document, began = tab.document, time.monotonic()
    while True:
        await loaded(tab)
        await tab.until(lambda: len(tab.traffic.in_flight) <= IDLE_REQUESTS)
        if document is not tab.document:
            document, began = tab.document, time.monotonic()
        left = max(began, tab.traffic.busy_until) + IDLE_SECONDS - time.monotonic()
        if left <= 0:
            return
        await asyncio.sleep(left)


async def arrivals(tab: Tab, *, kinds: Collection[str] | None = None, since: float = 0) -> bool:
    """Gives recent requests a short while to end, and says whether there were any."""

    def due() -> list[float]:
        earliest = max(since, time.monotonic() - PATIENCE_SECONDS)
        return [
            request.began + PATIENCE_SECONDS
            for request in tab.traffic.in_flight.values()
            if request.began > earliest and (kinds is None or request.kind in kinds)
        ]

    if not (deadlines := due()):
        return False
    await tab.until(lambda: not due(), max(deadlines) - time.monotonic())
    return True
