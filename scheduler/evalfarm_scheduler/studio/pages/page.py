"""A template as an HTTP answer."""

import asyncio

from fastapi import Request
from fastapi.responses import HTMLResponse

from evalfarm.core import layout
from evalfarm.core.records.run import RunOutline
from evalfarm_scheduler.studio.pages import assets
from evalfarm_scheduler.studio.rendering import render
from evalfarm_scheduler.studio.views.review import candidates_of, count_waiting

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


async def page(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    """Renders in a thread, since the scheduler dispatches on this loop."""
    settings = request.app.state.farm.settings
    html = await asyncio.to_thread(
        render,
        template,
        path=request.url.path,
        query=dict(request.query_params),
        static=assets.folder(),
        can_write=request.state.can_write,
        has_token=bool(settings.token),
        **context,
    )
    return HTMLResponse(html, status, HEADERS)


async def run_page(request: Request, template: str, record: RunOutline, **context: object) -> HTMLResponse:
    """One of the views under a run's heading."""
    candidates, to_review = candidates_of(record.attempts), 0
    if candidates:
        baselines = await request.app.state.farm.store.list(layout.baselines(record.project))
        to_review = await asyncio.to_thread(count_waiting, record, candidates, baselines)
    return await page(request, template, 200, run=record, to_review=to_review, **context)
