"""A workspace's unified diff, file by file."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_FILE = "diff --git "
_LONGEST_LINE = 1000


class Line(NamedTuple):
    kind: Literal["added", "removed", "same", "note"]
    text: str
    #: In the new file; for a removed line, in the old.
    number: int | None = None


@dataclass
class ChangedFile:
    name: str
    lines: list[Line] = field(default_factory=list)
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Changes:
    files: list[ChangedFile]
    #: Lines past the allowance.
    left_out: int


def read_changes(diff: str, most_lines: int) -> Changes:
    lines = diff.removesuffix("\n").split("\n") if diff else []
    files: list[ChangedFile] = []
    old = new = 0
    in_hunks = False
    for whole in lines[:most_lines]:
        line = whole.removesuffix("\r") if len(whole) <= _LONGEST_LINE else f"{whole[:_LONGEST_LINE]}…"
        if line.startswith(_FILE):
            files.append(ChangedFile(_name(whole.removeprefix(_FILE))))
            in_hunks = False
            continue
        if not files:
            files.append(ChangedFile("workspace"))
        file = files[-1]
        if hunk := _HUNK.match(line):
            old, new, in_hunks = int(hunk[1]), int(hunk[2]), True
            file.lines.append(Line("note", line))
        elif in_hunks and line.startswith("+"):
            file.lines.append(Line("added", line, new))
            file.added, new = file.added + 1, new + 1
        elif in_hunks and line.startswith("-"):
            file.lines.append(Line("removed", line, old))
            file.removed, old = file.removed + 1, old + 1
        elif in_hunks and line.startswith(" "):
            file.lines.append(Line("same", line, new))
            old, new = old + 1, new + 1
        elif not line.startswith(("--- ", "+++ ", "new file mode ")):
            file.lines.append(Line("note", line))
    return Changes(files, max(0, len(lines) - most_lines))


def _name(both: str) -> str:
    """From "a/NAME b/NAME", where the name can hold spaces."""
    return both[: len(both) // 2].strip('"').removeprefix("a/")
