"""Finding a Chromium, or having Playwright download its own."""

import asyncio
import importlib.util
import inspect
import json
import os
import re
import shutil
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from evalfarm.core.errors import BrowserMissing
from evalfarm.core.settings import Settings
from evalfarm.core.text import clean

_ON_PATH = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
#: Playwright's builds, the lighter first, and the names of their programs.
_PINNED = {"chromium-headless-shell": ("chrome-headless-shell", "headless_shell"), "chromium": ("chrome",)}
_BAR = re.compile(r"^\|[■ ]*\|\s*")
_REMEDY = "install Chromium (on Debian: apt install chromium-headless-shell), or name one in EVALFARM_BROWSER"


def find_browser(settings: Settings) -> Path | None:
    """`EVALFARM_BROWSER`, else Playwright's pinned build if it is cached, else a Chromium on `PATH`."""
    path = settings.environ.get("PATH")
    if settings.browser:
        if named := shutil.which(Path(settings.browser).expanduser(), path=path):
            return Path(named).absolute()
        raise BrowserMissing(
            f"EVALFARM_BROWSER is {settings.browser}, which is not a program; mend it or unset it"
        )
    on_path = (Path(found) for name in _ON_PATH if (found := shutil.which(name, path=path)))
    return _pinned(settings.environ) or next(on_path, None)


async def download_browser(say: Callable[[str], object], environ: Mapping[str, str] = os.environ) -> Path:
    """Has Playwright fetch its pinned build, and passes on its version, size, progress and cache path."""
    installer = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"),
        env={**environ, "PLAYWRIGHT_BROWSERS_PATH": str(_cache(environ)), "PLAYWRIGHT_SKIP_BROWSER_GC": "1"},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    assert installer.stdout
    complaint = None
    try:
        async for raw in installer.stdout:
            line = clean(raw.decode(errors="replace")).strip()
            if line.startswith(("Downloading ", "|")) or " downloaded to " in line:
                if inspect.isawaitable(saying := say(_BAR.sub("downloaded ", line))):
                    await saying
            elif line.startswith("Error: "):
                complaint = complaint or line.removeprefix("Error: ")[:300]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(installer.pid, signal.SIGKILL)
        await installer.wait()
    if browser := _pinned(environ):
        return browser
    raise BrowserMissing(
        f"there is no Chromium, and the download failed ({complaint or 'no reason given'}); {_REMEDY}"
    )


def _package() -> Path:
    spec = importlib.util.find_spec("playwright")
    assert spec and spec.origin
    return Path(spec.origin).parent / "driver" / "package"


def _cache(environ: Mapping[str, str]) -> Path:
    """Where Playwright keeps its builds. Asking it would take half a second."""
    if chosen := environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return _package() / ".local-browsers" if chosen == "0" else Path(chosen).absolute()
    home = Path(environ.get("HOME") or Path.home())
    return Path(environ.get("XDG_CACHE_HOME") or home / ".cache") / "ms-playwright"


def _pinned(environ: Mapping[str, str]) -> Path | None:
    builds = json.loads((_package() / "browsers.json").read_bytes())["browsers"]
    revisions = {build["name"]: build["revision"] for build in builds}
    for build, programs in _PINNED.items():
        folder = _cache(environ) / f"{build.replace('-', '_')}-{revisions[build]}"
        if (folder / "INSTALLATION_COMPLETE").exists():
            for program in (found for name in programs for found in folder.glob(f"*/{name}")):
                return program
    return None
