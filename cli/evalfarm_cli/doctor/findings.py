"""What a farm on this machine needs, each tried for real."""

import asyncio
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from evalfarm.core.errors import BrowserMissing
from evalfarm.core.settings import Settings
from evalfarm_cli.private.redis import find_redis
from evalfarm_cli.private.sandboxes import sandbox_problem

_OLDEST_REDIS = 7
_FONTS = {"Latin": "fonts", "CJK": "cjk-fonts", "emoji": "emoji-fonts"}


@dataclass(frozen=True)
class Finding:
    subject: str
    is_well: bool
    text: str
    #: What `--fix` would install, by the names in `packages.py`.
    needs: tuple[str, ...] = ()


def examine(settings: Settings) -> Iterator[Finding]:
    yield _redis()
    yield _sandboxes()
    if settings.capture_browser:
        yield from _browser(settings)


def _redis() -> Finding:
    if not (program := find_redis()):
        return Finding("Redis", False, "neither redis-server nor valkey-server is on PATH", ("redis",))
    answer = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    if not (version := re.search(r"v=((\d+)\S*)", answer.stdout)):
        return Finding("Redis", False, f"{program} does not run: {answer.stderr.strip()}")
    if int(version[2]) < _OLDEST_REDIS:
        return Finding("Redis", False, f"{program} is {version[1]}; install {_OLDEST_REDIS}.0 or later")
    return Finding("Redis", True, f"{version[1]} at {program}")


def _sandboxes() -> Finding:
    programs = {"bubblewrap": "bwrap", "slirp4netns": "slirp4netns"}
    missing = tuple(package for package, program in programs.items() if not shutil.which(program))
    if problem := sandbox_problem():
        return Finding("sandboxes", False, problem, missing)
    if missing:
        return Finding("sandboxes", False, f"they have no network without {' and '.join(missing)}", missing)
    return Finding("sandboxes", True, "bubblewrap and slirp4netns")


def _browser(settings: Settings) -> Iterator[Finding]:
    from evalfarm_capture.checkup import check_browser

    try:
        found = asyncio.run(check_browser(settings))
    except BrowserMissing as error:
        yield Finding("browser", False, str(error), () if settings.browser else ("chromium",))
        return
    confinement = "" if found.sandboxed else " (its own sandbox is off)"
    yield Finding("browser", True, f"{found.version} at {found.path}{confinement}")
    if missing := found.missing_fonts:
        needs = tuple(_FONTS[script] for script in missing)
        yield Finding("fonts", False, f"screenshots would show {' and '.join(missing)} as boxes", needs)
    else:
        yield Finding("fonts", True, "Latin, CJK and emoji")
