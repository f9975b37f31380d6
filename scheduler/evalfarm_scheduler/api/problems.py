"""How the API answers when it cannot do what was asked."""

import json

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError

from evalfarm.core.errors import LedgerDown, StoreDown
from evalfarm.core.store import NotStored
from evalfarm.core.values import complaint
from evalfarm.errors import EvalfarmError, UsageError
from evalfarm_scheduler.farm import Conflict, NotFound

_STATUS: dict[type, int] = {
    NotFound: 404,
    NotStored: 404,
    Conflict: 409,
    UsageError: 422,
    StoreDown: 503,
    LedgerDown: 503,
    EvalfarmError: 500,
}


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    """A `Problem`. It is written as ASCII, since a detail can quote input that UTF-8 cannot hold."""
    return Response(json.dumps({"detail": detail}), status, headers, media_type="application/json")


async def explain(_: Request, error: EvalfarmError) -> Response:
    return refusal(next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), str(error))


async def explain_invalid(_: Request, error: RequestValidationError) -> Response:
    problems = (
        f"{'.'.join(map(str, problem['loc'][1:]))}: {complaint(problem)}" for problem in error.errors()[:5]
    )
    return refusal(422, "; ".join(problems).removeprefix(": "))
