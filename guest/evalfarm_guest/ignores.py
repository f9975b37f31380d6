"""The rules of `.gitignore` files, for images that have no git."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

_TOKEN = re.compile(r"\\.|(?<![^/])\*\*+(?:/|$)|\*+|\?|\[[!^]?\]?[^\]]*\]|.")


class _Kind(NamedTuple):
    negated: bool
    folders_only: bool
    #: The pattern is for the path below the file's folder, and not for a name at any depth.
    anchored: bool


class Rule(NamedTuple):
    """Neighbouring patterns that have the same effect, as one expression."""

    kind: _Kind
    expression: re.Pattern[str]
    #: The path from the ignore file's folder down to the workspace, for a file above it.
    above: str
    #: The length of the path from the workspace down to the ignore file's folder, for a file within it.
    below: int


def parse(text: str, above: str = "", below: int = 0) -> list[Rule]:
    patterns = filter(None, map(_pattern, text.removeprefix("\ufeff").splitlines()))
    rules = []
    for _, run in itertools.groupby(patterns, key=lambda pattern: pattern[0].negated):
        by_kind: dict[_Kind, list[str]] = {}
        for kind, expression in run:
            by_kind.setdefault(kind, []).append(expression)
        rules += [
            Rule(kind, re.compile("|".join(group), re.S), above, below) for kind, group in by_kind.items()
        ]
    return rules


def ignored(rules: Sequence[Rule], path: str, name: str, is_folder: bool) -> bool:
    """Whether the last rule that matches leaves the path out."""
    for kind, expression, above, below in reversed(rules):
        if (is_folder or not kind.folders_only) and expression.fullmatch(
            above + path[below:] if kind.anchored else name
        ):
            return not kind.negated
    return False


def _pattern(line: str) -> tuple[_Kind, str] | None:
    trimmed = line.rstrip(" ")
    line = line[: len(trimmed) + trimmed.endswith("\\")]
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#"):
        return None
    expression = "".join(map(_translate, _TOKEN.findall(glob.removeprefix("/"))))
    if glob.endswith("/**"):
        expression += ".*"
    if "[" in glob:
        try:
            re.compile(expression)
        except re.error:
            return None
    return _Kind(line.startswith("!"), line.endswith("/"), "/" in glob), expression


def _translate(token: str) -> str:
    if token.startswith("*"):
        return "(?:.*/)?" if token.endswith("/") else "[^/]*"
    if token == "?":
        return "[^/]"
    if token.startswith("[") and len(token) > 2:
        negated = token[1] in "!^"
        members = "-".join(map(re.escape, token[1 + negated : -1].split("-")))
        return f"(?!/)[{'^' * negated}{members}]"
    return re.escape(token[-1])
