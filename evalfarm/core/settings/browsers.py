"""Settings for capture nodes and their browser."""

from pydantic import PositiveInt

from evalfarm.core.values import Value


class BrowserSettings(Value):
    #: The Chromium to use.
    browser: str | None = None
    #: False makes every `c.capture` on this farm raise.
    capture_browser: bool = True
    #: How many captures one node takes at once.
    capture_slots: PositiveInt = 4
