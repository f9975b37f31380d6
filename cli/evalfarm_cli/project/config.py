"""A project and its `evalfarm.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from evalfarm.core.limits import MAX_NAME_LENGTH
from evalfarm.core.options import Options, RunOptions
from evalfarm.core.plan import Name
from evalfarm.core.values import Strict
from evalfarm.errors import UsageError
from evalfarm_cli.project.mistakes import KeyPath, checked, nearest
from evalfarm_cli.project.positions import line_of
from evalfarm_cli.project.root import CONFIG_FILE


class Hooks(Strict):
    on_fail: str | None = None


class Profile(Options, RunOptions):
    hooks: Hooks = Hooks()


class Config(Profile):
    name: Name | None = None
    include: list[str] = []
    profiles: dict[Name, Profile] = Field(default={})


@dataclass(frozen=True)
class Project:
    root: Path
    config: Config
    #: `evalfarm.toml` as text, and as it was parsed.
    document: str
    table: Mapping[str, Any]

    @property
    def name(self) -> str:
        folder = "".join(filter(str.isprintable, self.root.name))[:MAX_NAME_LENGTH]
        return unicodedata.normalize("NFC", self.config.name or folder or "project")

    def layers(self, profile: str | None) -> list[Mapping[str, Any]]:
        """What the file sets for a run: its top level, then the profile."""
        if profile is None:
            return [self.table]
        if known := self.config.profiles:
            if profile in known:
                return [self.table, self.table["profiles"][profile]]
            remedy = f'the nearest is "{nearest(profile, known)}" (it has: {", ".join(known)})'
        else:
            remedy = f"add a [profiles.{profile}] table"
        raise UsageError(f'{CONFIG_FILE} has no profile "{profile}"; {remedy}')

    def place(self, path: KeyPath) -> str:
        return _place(self.document, path)


def read_project(root: Path) -> Project:
    try:
        document = (root / CONFIG_FILE).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        document = ""
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"{CONFIG_FILE}:{line}: this is not UTF-8 text; save the file as UTF-8") from None
    try:
        table = tomllib.loads(document)
    except tomllib.TOMLDecodeError as error:
        position = re.search(r"at line (\d+)", str(error))
        line = int(position[1]) if position else document.rstrip().count("\n") + 1
        typed = document.split("\n")[line - 1][
            :200
        ]  # its repr shows what is invisible, such as a no-break space
        raise UsageError(f"{CONFIG_FILE}:{line}: this is not valid TOML: {error}: {typed!r}") from None
    return Project(root, checked(Config, table, lambda path: _place(document, path)), document, table)


def _place(document: str, path: KeyPath) -> str:
    lines = (line_of(document, path[:length]) for length in range(len(path), 0, -1))
    return next((f"{CONFIG_FILE}:{line}" for line in lines if line), CONFIG_FILE)
