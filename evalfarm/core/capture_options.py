"""The `[capture]` options."""

from collections.abc import Mapping

from pydantic import Field, model_validator

from evalfarm.core.values import Strict, Timeout

_PHONE = {"width": 390, "height": 844}


class Viewport(Strict):
    width: int = Field(default=1280, ge=1, le=8192, strict=True)
    height: int = Field(default=720, ge=1, le=8192, strict=True)
    full_page: bool = False
    mobile: bool = False

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: object) -> object:
        if given == "full-page":
            return {"full_page": True}
        if isinstance(given, str):
            raise ValueError(f'a viewport is "full-page" or a table with a width and a height, not {given!r}')
        if isinstance(given, Mapping) and given.get("mobile") is True:
            return {**_PHONE, **given}
        return given


class Tolerances(Strict):
    """How far a shot may be from its baseline. It passes within either of the last two."""

    #: How different two pixels may look, from 0 to 1, and still count as the same.
    color_tolerance: float = Field(default=0.02, ge=0, le=1)
    ignore_antialiasing: bool = True
    pixel_tolerance: int = Field(default=0, ge=0, strict=True)
    percent_tolerance: float = Field(default=0, ge=0, le=100)


class CaptureOptions(Tolerances):
    viewport: Viewport = Viewport()
    timeout: Timeout = 60
    browser: bool = True
    model: str | None = None
