"""`.gitignore` rules, read as git reads them but without it."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from evalfarm_cli.project import git

# pathspec lets a pattern match all that lies under what it names, so `!build/` would bring back files
# that git keeps ignored. With one of these at the end of pattern and path, only the path itself matches.
_FOLDER, _FILE, _EITHER = "\0d", "\0f", "\0?"


@dataclass(frozen=True)
class Rules:
    """One list of patterns, and the folder that they start at, with its final slash."""

    folder: str
    spec: GitIgnoreSpec


def read_rules(file: Path, folder: Path) -> list[Rules]:
    if not file.is_file():
        return []
    patterns: list[Any] = []
    for line in file.read_text("utf-8-sig", "surrogateescape").split("\n"):
        if pattern := line if line.endswith("\\ ") else line.rstrip(" "):
            ending = _FOLDER if pattern.endswith("/") else _EITHER
            exact = re.sub(r"/\*\*$", "/**/*", pattern.removesuffix("/")) + ending
            with contextlib.suppress(ValueError, re.error):  # git passes over a malformed pattern too
                patterns.extend(GitIgnoreSpec.from_lines([exact]).patterns)
    return [Rules(f"{folder}/".replace("//", "/"), GitIgnoreSpec(patterns))]


def is_ignored(path: str, is_folder: bool, rules: Sequence[Rules]) -> bool:
    """The innermost list with something to say decides."""
    marked = path + (_FOLDER if is_folder else _FILE)
    verdicts = (level.spec.check_file(marked.removeprefix(level.folder)).include for level in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def rules_above(root: Path) -> list[Rules]:
    """The rules of the repository around the project, unless it ignores the project as a whole."""
    repository = git.repository_of(root)
    if repository is None:
        return []
    rules = [level for file in git.exclude_files(repository) for level in read_rules(file, repository)]
    folder = repository
    for part in root.relative_to(repository).parts:
        rules += read_rules(folder / ".gitignore", folder)
        folder /= part
        if is_ignored(str(folder), True, rules):
            return []
    return rules
