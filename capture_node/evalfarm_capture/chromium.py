"""Starting and ending Chromium.

Playwright launches it, with its own tested switches and a throw-away profile, and cleans up after it. But
Playwright tracks every request and frame of the pages that it knows, which slows every shot. So
`launcher/` hands the DevTools pipe to this process, and Playwright hears only the answers to its own
commands. No debugging port is opened, since any local user could connect to one.
"""

import asyncio
import importlib
import os
import re
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from evalfarm.core.errors import BrowserMissing
from evalfarm.core.limits import MIB
from evalfarm.core.settings import Settings
from evalfarm_capture.devtools import Pipe
from evalfarm_capture.handover import kill_group, take_over

_LAUNCHER = Path(__file__).parent / "launcher" / "launcher.sh"
_START_SECONDS = 90
_SWITCHES = (
    # Nothing goes around a context's proxy: no name look-up, no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    # Chromium shuns the ports of other protocols, but in a sandbox they can only be the app's.
    "--explicitly-allowed-ports=2049,3659,4045,4190,5060,5061,6000,6566,6665,6666,6667,6668,6669,6697,10080",
    # A popup's dialog would hold up the page that opened it, for good.
    "--block-new-web-contents",
    # A context holds one sandbox's pages only. With its frames in one process, one session sees them all.
    "--disable-site-isolation-trials",
    # A network process that died alone would leave a page half loaded, with nothing to show for it. And the
    # page takes over the frame that was made ahead of need, where Chromium would now build it another.
    "--enable-features=CDPScreenshotNewSurface,NetworkServiceInProcess2,RenderDocument:level/crashed-frame",
    # `pulse.py` ends a graphics process that hangs, as often as it must.
    "--disable-gpu-process-crash-limit",
    # The same pixels on every machine and under any load.
    "--disable-gpu",
    "--disable-partial-raster",
    "--disable-checker-imaging",
    "--disable-lcd-text",
    "--disable-smooth-scrolling",
    "--font-render-hinting=none",
    "--lang=en-US",
)
#: All that the browser gets of the node's variables, which hold the farm's credentials.
_INHERITED = ("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "CHROME_DEVEL_SANDBOX", "FONTCONFIG_", "XDG_")
_BROWSER_SAID = re.compile(r"\[pid=\d+\]\[err\] (?:\[[^\]]*\] ?)?(.+)")


@dataclass(frozen=True)
class Chromium:
    pipe: Pipe
    pid: int
    version: str

    def kill(self) -> None:
        if not self.pipe.closed.is_set():
            kill_group(self.pid)


def sandboxed(settings: Settings) -> bool:
    """Chromium refuses to use its own sandbox under root."""
    return settings.browser_sandbox and os.geteuid() != 0


@asynccontextmanager
async def launch(program: Path, settings: Settings) -> AsyncIterator[Chromium]:
    """Raises `BrowserMissing` if the program does not start."""
    await asyncio.to_thread(importlib.import_module, "playwright.async_api")
    from playwright.async_api import Error, async_playwright

    async with AsyncExitStack() as stack:
        playwright = await stack.enter_async_context(async_playwright())
        with tempfile.TemporaryDirectory(prefix="evalfarm-") as folder, socket.socket(socket.AF_UNIX) as door:
            door.bind(f"{folder}/pipe")
            door.listen()
            door.setblocking(False)
            handover = asyncio.create_task(take_over(door, stack))
            try:
                browser = await playwright.chromium.launch(
                    executable_path=_LAUNCHER,
                    args=_SWITCHES,
                    ignore_default_args=["--disable-popup-blocking"],
                    env={**_variables(program, settings), "LAUNCHER_SOCKET": door.getsockname()},
                    chromium_sandbox=sandboxed(settings),
                    handle_sigint=False,
                    handle_sigterm=False,
                    timeout=_START_SECONDS * 1000,
                )
                pipe, pid = await handover
            except Error as error:
                raise BrowserMissing(_explain(program, error.message, settings)) from None
            finally:
                handover.cancel()
        # Playwright asked for every new page to wait for it.
        await pipe.root.send(
            "Target.setAutoAttach", {"autoAttach": False, "waitForDebuggerOnStart": False, "flatten": True}
        )
        yield Chromium(pipe, pid, browser.version)


def _variables(program: Path, settings: Settings) -> dict[str, str]:
    return {
        **{name: value for name, value in settings.environ.items() if name.startswith(_INHERITED)},
        "TZ": "UTC",
        "LANG": "C.UTF-8",
        "LAUNCHER_PYTHON": sys.executable,
        "LAUNCHER_CHROMIUM": str(program),
        "LAUNCHER_MEMORY": str(settings.browser_memory_mib * MIB),
    }


def _explain(program: Path, log: str, settings: Settings) -> str:
    said = " ".join(list(dict.fromkeys(_BROWSER_SAID.findall(log)))[:3]) or log.partition("\n")[0]
    remedy = "Check that it is a Chromium, and that its libraries are installed."
    if sandboxed(settings):
        remedy += (
            " Its sandbox needs user namespaces, which AppArmor or seccomp may forbid: allow them,"
            " or set EVALFARM_BROWSER_SANDBOX=0 to open pages without it."
        )
    return f"{program} did not start: {said[:600].rstrip('.')}. {remedy}"
