"""What `evalfarm doctor` asks about the browser."""

from dataclasses import dataclass
from pathlib import Path

from evalfarm.core.errors import BrowserMissing
from evalfarm.core.settings import Settings
from evalfarm_capture.chromium import launch, sandboxed
from evalfarm_capture.provisioning import find_browser
from evalfarm_capture.tab import Tab, script


@dataclass(frozen=True)
class Checkup:
    path: Path
    version: str
    #: Chromium's own sandbox is on.
    sandboxed: bool
    #: Those of "Latin", "CJK" and "emoji" that come out as boxes.
    missing_fonts: list[str]


async def check_browser(settings: Settings) -> Checkup:
    """Starts the browser as a capture node would, and has it draw. Raises `BrowserMissing`."""
    if not (path := find_browser(settings)):
        raise BrowserMissing(
            "there is no Chromium; `evalfarm doctor --fix` or the first capture downloads one"
        )
    async with launch(path, settings) as browser:
        tab = await Tab.open(browser)
        try:
            return Checkup(path, browser.version, sandboxed(settings), await tab.evaluate(script("fonts")))
        finally:
            await tab.close()
