"""Signing in and out."""

import re
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from evalfarm.core.settings import Settings
from evalfarm.errors import UsageError
from evalfarm_scheduler.api.access import SIGN_IN, TheFarm, cookie_name, role_of
from evalfarm_scheduler.studio.links import url
from evalfarm_scheduler.studio.pages.page import HEADERS, page

router = APIRouter()

_COOKIE_SECONDS = 30 * 24 * 3600
_MAX_FORM_BYTES = 16_384
#: Browsers read a backslash as a slash, and skip tabs and line breaks.
_ON_THIS_SITE = re.compile(r"/(?!/)[^\\\x00-\x1f\x7f]*")


@router.get(SIGN_IN)
async def sign_in_page(
    request: Request, farm: TheFarm, token: str = "", next: str = "/", rejected: bool = False
) -> Response:
    if token or not farm.settings.token:
        return _admit(request, farm.settings, token, next)
    return await page(request, "sign_in.html", rejected=rejected, local=farm.settings.private)


@router.post(SIGN_IN)
async def sign_in(request: Request, farm: TheFarm, next: str = "/") -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_FORM_BYTES:
            raise UsageError("that is too long to be a token; paste only the token")
    return _admit(request, farm.settings, dict(parse_qsl(body.decode("latin-1"))).get("token", ""), next)


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    answer = _redirect(SIGN_IN)
    answer.delete_cookie(cookie_name(request), httponly=True)
    return answer


def _admit(request: Request, settings: Settings, token: str, wanted: str) -> Response:
    """Redirects either way, so that the token leaves the address."""
    target = wanted if _ON_THIS_SITE.fullmatch(wanted) else "/"
    if not role_of(settings, token):
        return _redirect(url(SIGN_IN, next=target, rejected=1))
    answer = _redirect(target)
    if settings.token:
        answer.set_cookie(
            cookie_name(request),
            token.strip(),
            max_age=_COOKIE_SECONDS,
            httponly=True,
            # With "strict", a link followed from a chat or a CI page would ask for the token again.
            samesite="lax",
            secure="https" in (request.url.scheme, request.headers.get("x-forwarded-proto")),
        )
    return answer


def _redirect(target: str) -> Response:
    return RedirectResponse(target, 303, {**HEADERS, "Cache-Control": "no-store"})
