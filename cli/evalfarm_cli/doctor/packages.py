"""The commands that install what is missing, by this system's package manager."""

import os
import shutil
from collections.abc import Sequence

_NEEDS = ("redis", "bubblewrap", "slirp4netns", "chromium", "fonts", "cjk-fonts", "emoji-fonts")

#: Each manager's way to install, and its package for each need, in that order.
_MANAGERS = {
    "apt-get": (
        "install -y --no-install-recommends",
        "redis-server bubblewrap slirp4netns chromium-headless-shell "
        "fonts-liberation fonts-noto-cjk fonts-noto-color-emoji",
    ),
    "dnf": (
        "install -y",
        "valkey bubblewrap slirp4netns chromium "
        "liberation-fonts google-noto-sans-cjk-fonts google-noto-color-emoji-fonts",
    ),
    "pacman": (
        "-S --needed --noconfirm",
        "valkey bubblewrap slirp4netns chromium ttf-liberation noto-fonts-cjk noto-fonts-emoji",
    ),
}


def install_commands(needs: Sequence[str]) -> list[list[str]]:
    """Empty where no known package manager is on `PATH`."""
    manager = next(filter(shutil.which, _MANAGERS), None)
    if not manager or not needs:
        return []
    verb, packages = _MANAGERS[manager]
    named = dict(zip(_NEEDS, packages.split(), strict=True))
    program = [manager] if os.geteuid() == 0 else ["sudo", manager]
    refresh = [[*program, "update"]] if manager == "apt-get" else []
    return [*refresh, [*program, *verb.split(), *(named[need] for need in needs)]]
