"""What a worker asks of a capture node."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from evalfarm.core.capture_options import Tolerances, Viewport
from evalfarm.core.routes import RelayAddress
from evalfarm.core.values import Strict, Value
from evalfarm.durations import to_seconds
from evalfarm.errors import UsageError

#: Chromium draws a much taller picture wrongly, and says nothing.
MAX_PAGE_HEIGHT = 40_000
#: What a server, or the proxy before it, answers while it starts.
STILL_STARTING = frozenset({502, 503, 504})


def _wait(given: object) -> object:
    try:
        return given if given in ("load", "idle") else to_seconds(given)
    except UsageError:
        raise ValueError(f'a wait is "load", "idle" or a duration such as "500ms", not {given!r}') from None


Until = Annotated[Literal["load", "idle"] | float, BeforeValidator(_wait)]


class Instruction(Strict):
    """A goal for the journey's model, or a wait."""

    goal: str | None = Field(default=None, min_length=1, max_length=10_000)
    wait: Until | None = None


class Cookie(Strict):
    name: str = Field(pattern=r"^[^\x00-\x20\x7f=;]+$")
    value: str = Field(pattern=r"^[^\x00-\x1f\x7f;]*$", repr=False)
    #: The default is the app's own host.
    domain: str | None = None
    path: str = "/"
    secure: bool = False
    http_only: bool = Field(default=False, validation_alias=AliasChoices("http_only", "httpOnly"))
    same_site: Literal["Strict", "Lax", "None"] | None = Field(
        default=None, validation_alias=AliasChoices("same_site", "sameSite")
    )
    #: Seconds since the epoch.
    expires: float | None = None


class Visit(Value):
    """The page to open, and what to do there before the picture."""

    port: int
    path: str = "/"
    wait: Until = "load"
    viewport: Viewport = Viewport()
    instructions: list[Instruction] = []
    #: Set when an instruction is a goal.
    model: str | None = None
    mask: list[str] = []
    cookies: list[Cookie] = []
    local_storage: dict[str, str] = Field(default={}, repr=False)

    @property
    def origin(self) -> str:
        return "http://localhost" if self.port == 80 else f"http://localhost:{self.port}"

    @property
    def url(self) -> str:
        return self.origin + self.path


class ShotJob(Value):
    relay: RelayAddress
    visit: Visit
    name: str
    #: The store's key for the try's folder, with its last slash.
    folder: str
    #: Names this shot's files. No two shots share one, so that a late upload can spoil nothing.
    stem: str
    #: The capture's whole timeout, and what is left of it.
    timeout: float
    seconds_left: float
    #: The key of the approved shot to compare with.
    baseline: str | None = None
    tolerances: Tolerances = Tolerances()
