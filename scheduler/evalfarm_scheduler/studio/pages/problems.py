"""Outside the API, a problem is a page."""

import json
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from evalfarm.errors import EvalfarmError
from evalfarm_scheduler.studio.pages.page import page


def show_problems_as_pages(app: FastAPI) -> None:
    for kind in (EvalfarmError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _as_page(app.exception_handlers[kind]))


def _as_page(explain: Any) -> Any:
    async def handle(request: Request, error: Exception) -> Response:
        problem: Response = await explain(request, error)
        if request.url.path.startswith("/api/"):
            return problem
        detail = json.loads(bytes(problem.body))["detail"]
        return await page(
            request, "problem.html", problem.status_code, code=problem.status_code, detail=detail
        )

    return handle
