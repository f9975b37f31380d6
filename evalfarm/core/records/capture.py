"""What is recorded about a capture. Paths name entries of the attempt's `files`."""

from typing import Literal

from pydantic import JsonValue

from evalfarm.core.values import Value


class BaselineRecord(Value):
    status: Literal["passed", "changed", "new"]
    changed_pixels: int = 0
    changed_percent: float = 0
    #: A copy of the approved shot that this one differed from.
    baseline_path: str | None = None
    diff_path: str | None = None
    #: Opaque to the API contract. Today a list of `{"x", "y", "width", "height"}` in the shot's pixels.
    regions: JsonValue = None


class JourneyStep(Value):
    goal: str
    #: click, type, key, scroll, drag, hover or done.
    action: str
    #: The text typed, the key pressed or the distance scrolled.
    detail: str = ""
    reasoning: str = ""
    #: The picture that the model saw.
    picture_path: str
    #: Where the action landed, and where a drag ended, as fractions of that picture's width and height.
    point: tuple[float, float] | None = None
    end_point: tuple[float, float] | None = None


class PageReport(Value):
    """What the browser saw. An attempt's `pages.json` maps each capture's name to one."""

    text: str = ""
    console: list[str] = []
    page_errors: list[str] = []
    failed_requests: list[str] = []


class CaptureRecord(Value):
    """The PNG is the attempt's artifact of the same name. A capture with a `failure` has none."""

    name: str
    url: str
    status: int = 0
    width: int = 0
    height: int = 0
    truncated: bool = False
    failure: str | None = None
    baseline: BaselineRecord | None = None
    steps: list[JourneyStep] = []
