"""Reading the arguments of `c.capture`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, BeforeValidator, Field

from evalfarm.core.capture_options import Viewport
from evalfarm.core.limits import MIB
from evalfarm.core.shots.job import Cookie

MAX_PATH_LENGTH = 8000
#: Chromium keeps about 5 MiB of local storage for an origin.
MAX_STORAGE_BYTES = 4 * MIB


def _path(path: str) -> str:
    if re.match(r"[a-z][a-z0-9+.-]*://", path, re.IGNORECASE):
        raise ValueError('a path is the part of an address after its port, such as "/login"')
    return quote(path if path.startswith("/") else f"/{path}", safe="%/:?#[]@!$&'()*+,;=")


def _cookies(given: object) -> object:
    if isinstance(given, Mapping):
        return [{"name": name, "value": value} for name, value in given.items()]
    return given


def _storage(items: dict[str, str]) -> dict[str, str]:
    if 2 * sum(len(key) + len(value) for key, value in items.items()) > MAX_STORAGE_BYTES:
        raise ValueError(f"local storage holds at most {MAX_STORAGE_BYTES // 2:,} characters")
    return items


PagePath = Annotated[str, Field(max_length=MAX_PATH_LENGTH), AfterValidator(_path)]
Cookies = Annotated[list[Cookie], Field(max_length=150), BeforeValidator(_cookies)]
Storage = Annotated[dict[str, str], AfterValidator(_storage)]


def resolve_viewport(options: Viewport, given: Viewport | None) -> Viewport:
    """The call's own keys win over the options'."""
    chosen: dict[str, Any] = given.model_dump(exclude_unset=True) if given else {}
    return options.model_copy(update=chosen)
