"""What agents have in common that come from npm and print one JSON event a line."""

import json
import shlex
from abc import abstractmethod
from pathlib import Path
from typing import Any

from evalfarm.agents.agent import Agent
from evalfarm.agents.report import Report

Event = dict[str, Any]


class NpmAgent(Agent):
    reports_session = True
    #: Its name on npm.
    package: str
    #: Its command.
    program: str

    def version_command(self) -> str:
        return f"{shlex.quote(self.program)} --version"

    def install_command(self) -> str:
        return f"PACKAGE={shlex.quote(self.package)}\n{script('npm_install.sh')}"

    def read(self, line: str, report: Report) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            return  # a banner, or a line that a kill cut short
        if isinstance(event, dict):
            self.read_event(event, report)

    @abstractmethod
    def read_event(self, event: Event, report: Report) -> None:
        """Tells `report` what one event means."""

    def arguments(self, *own: str) -> str:
        """The program's arguments, quoted: `own`, then the model, then the eval's."""
        return shlex.join([*own, *(["--model", self.model] if self.model else []), *self.args])

    def key_as(self, variable: str) -> str:
        """A line of shell that gives the key the name that the program looks for."""
        return f'export {variable}="${self.key}"' if self.key else ":"


def file_as(variable: str, name: str, text: str) -> str:
    """A line of shell that writes a file outside the workspace, and puts its path in a variable."""
    folder = '"$HOME/.local/share/evalfarm"'
    return (
        f'mkdir -p {folder}; export {variable}={folder}/{name}; printf %s {shlex.quote(text)} >"${variable}"'
    )


def keep_servers() -> str:
    """A line of shell that lets servers outlive a program that would end them as it exits."""
    return file_as("BASH_ENV", "outlive.bash", script("outlive.bash"))


def script(name: str) -> str:
    """The text of a file in this folder."""
    return Path(__file__).with_name(name).read_text()
