"""The `[capture]` options."""

from pydantic import Field

from evalfarm.core.values import Strict, Timeout


class Viewport(Strict):
    width: int = Field(default=1280, ge=1, le=8192)
    height: int = Field(default=720, ge=1, le=8192)
    full_page: bool = False
    mobile: bool = False


class CaptureOptions(Strict):
    viewport: Viewport = Viewport()
    timeout: Timeout = 60
    browser: bool = True
    model: str | None = None
