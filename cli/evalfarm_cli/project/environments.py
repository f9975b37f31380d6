"""Turns an `Environment` into its checked specification."""

import bisect
import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalfarm.core.plan import EnvironmentSpec
from evalfarm.environment import Environment
from evalfarm.errors import UsageError
from evalfarm_cli.project.fingerprints import data_hash
from evalfarm_cli.project.mistakes import checked

DEFAULT_ENVIRONMENT = Environment("default")


@dataclass(frozen=True)
class Specified:
    spec: EnvironmentSpec
    hash: str


class Environments:
    """Specifies each environment once, however many evals share it."""

    def __init__(self, root: Path, digests: Mapping[str, str]) -> None:
        self._root = root
        self._digests = digests
        self._names = sorted(digests)
        self._workspace_hashes: dict[str | None, str] = {None: ""}
        self._specified: dict[int, Specified] = {}

    def specify(self, environment: Environment) -> Specified:
        if id(environment) not in self._specified:
            place = environment.origin.shown(self._root)
            fields = _fields(environment, place)
            if environment.workspace is not None:
                fields["workspace"] = self._workspace(environment.workspace, place)
            spec = checked(EnvironmentSpec, fields, lambda _: place)
            contents = [spec.model_dump(exclude_defaults=True), self._workspace_hashes[spec.workspace]]
            self._specified[id(environment)] = Specified(spec, data_hash(contents, self._root))
        return self._specified[id(environment)]

    def _workspace(self, typed: object, place: str) -> str:
        if not isinstance(typed, str | os.PathLike):
            raise UsageError(f"{place}: workspace should be the path of a folder, not {typed!r}")
        folder = (self._root / typed).resolve()
        subject = f'{place}: the workspace "{typed}"'
        if not folder.is_relative_to(self._root):
            raise UsageError(f"{subject} lies outside the project at {self._root}")
        if not folder.is_dir():
            raise UsageError(
                f"{subject} is not a folder; its path starts at the project's root, {self._root}"
            )
        path = folder.relative_to(self._root).as_posix()
        if path not in self._workspace_hashes:
            entries = self._entries(path)
            if not entries:
                raise UsageError(f"{subject} is git-ignored; list it under `include` in evalfarm.toml")
            self._workspace_hashes[path] = data_hash(entries, self._root)
        return path

    def _entries(self, folder: str) -> dict[str, str]:
        if folder == ".":
            return dict(self._digests)
        # "0" is the character after "/", so this is the range of the names inside the folder.
        start, end = (bisect.bisect_left(self._names, folder + mark) for mark in "/0")
        return {
            name: self._digests[name] for name in (folder, *self._names[start:end]) if name in self._digests
        }


def _fields(environment: Environment, place: str) -> dict[str, Any]:
    fields = {f.name: getattr(environment, f.name) for f in dataclasses.fields(environment) if f.init}
    for key in ("user", "cpu"):
        if type(fields[key]) in (int, float):
            fields[key] = str(fields[key])
    if isinstance(files := fields["files"], Mapping):
        fields["files"] = {
            os.fspath(path) if isinstance(path, os.PathLike) else path: (
                content.encode(errors="surrogateescape") if isinstance(content, str) else content
            )
            for path, content in files.items()
        }
        for path in fields["files"]:
            if isinstance(path, str) and ("\0" in path or path.rpartition("/")[2] in ("", ".", "..")):
                raise UsageError(f"{place}: files has {path!r}, which is not the path of a file")
    return fields
