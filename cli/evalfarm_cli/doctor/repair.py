"""`doctor --fix`."""

import asyncio
import shlex
import subprocess
from collections.abc import Sequence

from evalfarm.errors import EvalfarmError
from evalfarm_cli.doctor.packages import install_commands
from evalfarm_cli.output.screen import say, warn


def repair(needs: Sequence[str]) -> None:
    """The browser goes by itself: some systems have no package for it, and then it is downloaded."""
    if others := [need for need in needs if need != "chromium"]:
        _install(others)
    if "chromium" in needs and not _install(["chromium"]):
        from evalfarm_capture.provisioning import download_browser

        try:
            asyncio.run(download_browser(say))
        except EvalfarmError as error:
            warn(str(error))


def _install(needs: Sequence[str]) -> bool:
    if not (commands := install_commands(needs)):
        warn(f"this system has none of apt-get, dnf and pacman to install {', '.join(needs)} with")
    for command in commands:
        say(f"$ {shlex.join(command)}", "bold")
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            warn(str(error))
            return False
    return bool(commands)
