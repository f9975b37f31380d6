"""Settings for capture nodes and their browser."""

from pydantic import Field, PositiveInt

from evalfarm.core.values import Value


class BrowserSettings(Value):
    #: The Chromium to use.
    browser: str | None = None
    #: False makes every `c.capture` on this farm raise.
    capture_browser: bool = True
    #: How many captures one node takes at once.
    capture_slots: PositiveInt = 4
    #: False turns Chromium's own sandbox off, where the machine forbids it. Under root it is always off.
    browser_sandbox: bool = True
    #: How much memory each of the browser's processes may allocate. Every page has a process of its own.
    browser_memory_mib: int = Field(default=2048, ge=1024)
    #: Starts the browser at once, and not at the first capture. A shared farm on Kubernetes always does.
    browser_ahead: bool = False
