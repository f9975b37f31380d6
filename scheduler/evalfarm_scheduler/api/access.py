"""Who may do what. One middleware guards every route, so a new route is safe before anyone thinks of it."""

import hmac
import ipaddress
from typing import Annotated, Literal
from urllib.parse import quote, urlsplit

from fastapi import Depends, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from evalfarm.core.settings import Settings
from evalfarm_scheduler.api.problems import refusal
from evalfarm_scheduler.farm import Farm

Role = Literal["write", "read"]

#: The studio's way in. These need no token, and change nothing on the farm.
SIGN_IN = "/sign-in"
_OPEN_PATHS = (SIGN_IN, "/sign-out")
_OPEN_FOLDER = "/static/"

_LOOKING = ("GET", "HEAD")


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, and each studio has its own token."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"evalfarm_token_{port}" if port.isascii() and port.isdigit() else "evalfarm_token"


def role_of(settings: Settings, token: str) -> Role | None:
    def matches(expected: str | None) -> bool:
        return expected is not None and hmac.compare_digest(token.strip().encode(), expected.encode())

    writes, reads = not settings.token or matches(settings.token), matches(settings.read_token)
    return "write" if writes else "read" if reads else None


class Access:
    """Sets `request.state.can_write` for the routes."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(Request(scope)) or self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        settings, path = self._settings, request.scope["path"]
        if not settings.token and not settings.socket and not _is_loopback(request.headers.get("host", "")):
            return refusal(403, "a farm without a token answers only to localhost; set EVALFARM_TOKEN on it")
        if _is_from_another_site(request):
            return refusal(403, "the farm does not answer requests that other web pages make")
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        token = bearer if scheme.lower() == "bearer" else request.cookies.get(cookie_name(request), "")
        role = role_of(settings, token)
        request.state.can_write = role == "write" and not settings.read_only
        if path in _OPEN_PATHS or (path.startswith(_OPEN_FOLDER) and request.method in _LOOKING):
            return None
        if not role:
            if settings.ui and request.method == "GET" and not path.startswith("/api/"):
                query = request.scope["query_string"].decode("latin-1")
                return RedirectResponse(f"{SIGN_IN}?next={quote(path + (query and f'?{query}'))}", 303)
            detail = "the farm rejected the token" if token else "the farm needs a token"
            return refusal(401, f"{detail}; set EVALFARM_TOKEN to the farm's", {"WWW-Authenticate": "Bearer"})
        if request.method in _LOOKING or request.state.can_write:
            return None
        return refusal(
            403, "the farm is read-only" if settings.read_only else "the read token changes nothing"
        )


def _is_loopback(host: str) -> bool:
    """A page can point its own name at 127.0.0.1, but it cannot change the name that it asks for."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _is_from_another_site(request: Request) -> bool:
    """Following a link is allowed; the page that holds the link learns nothing from it."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not followed_link
    # Browsers send no Sec-Fetch headers over plain HTTP to other machines.
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


async def _farm(request: Request) -> Farm:
    farm: Farm = request.app.state.farm
    return farm


TheFarm = Annotated[Farm, Depends(_farm)]


async def _run_id(run: str, farm: TheFarm, project: str | None = None) -> str:
    return await farm.resolve(run, project)


#: The id behind a route's `{run}`: an id, a unique prefix, or `latest` with `?project=`.
TheRun = Annotated[str, Depends(_run_id)]
