"""The workspace's changes as a unified diff, in git's form and of bounded size."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence

from evalfarm_guest.snapshot import Change, Side
from evalfarm_worker.secrets import Redactor
from evalfarm_worker.workspace.hunks import hunks

MAX_DIFF_CHARACTERS = 1024 * 1024
#: One file's share, so that a generated file cannot crowd out the rest.
MAX_FILE_CHARACTERS = 128 * 1024

_LOCK_FILES = frozenset({
    "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.lock",
    "uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "Cargo.lock", "go.sum", "Gemfile.lock",
    "composer.lock",
})  # fmt: skip
_ESCAPES = {
    **{code: f"\\{code:03o}" for code in (*range(32), 127)},
    **{0xDC00 + code: f"\\{code:03o}" for code in range(128, 256)},
    ord('"'): '\\"',
    ord("\\"): "\\\\",
}


def render(
    changes: Sequence[Change], more: int, original: Callable[[str], bytes | None], redact: Redactor
) -> str:
    """`more` counts the changes that the guest left out. `original` gives a pristine file's content."""
    parts: dict[bytes, str] = {}
    size = 0
    for name, before, after in changes:
        path = os.fsdecode(name)
        old, new = (_text(side, path, original, redact) for side in (before, after))
        part = redact("".join(_header(path, before, after))) + _body(path, before, after, old, new, redact)
        if (size := size + len(part)) > MAX_DIFF_CHARACTERS - 100:
            break
        parts[name] = part
    shown = "".join(parts[name] for name in sorted(parts))
    left_out = more + len(changes) - len(parts)
    return f"{shown}[{left_out:,} more changed files are not shown]\n" if left_out else shown


def _text(
    side: Side | None, path: str, original: Callable[[str], bytes | None], redact: Redactor
) -> str | None:
    """One side's text, if it can be shown. It is redacted before a hunk or a cut can split a secret."""
    if posixpath.basename(path) in _LOCK_FILES:
        return None
    if side is None:
        return ""
    _, content, sent = side
    data = sent if content == "text" else original(path) if content == "pristine" else None
    return None if data is None else redact(data.decode(errors="replace"))


def _header(path: str, before: Side | None, after: Side | None) -> Iterator[str]:
    yield f"diff --git {_quoted('a', path)} {_quoted('b', path)}\n"
    if before and after and before[0] != after[0]:
        yield f"old mode {before[0]:o}\nnew mode {after[0]:o}\n"
    elif after and not before:
        yield f"new file mode {after[0]:o}\n"
    elif before and not after:
        yield f"deleted file mode {before[0]:o}\n"


def _body(
    path: str, before: Side | None, after: Side | None, old: str | None, new: str | None, redact: Redactor
) -> str:
    if old is None or new is None:
        return "[not shown: a lock file, a large file, or not text]\n"
    if old == new:
        return ""
    source, target = (
        _quoted(prefix, path) if side else "/dev/null" for prefix, side in (("a", before), ("b", after))
    )
    lines = [redact(f"--- {source}\n+++ {target}\n")]
    room = MAX_FILE_CHARACTERS
    for line in hunks(old, new):
        if (room := room - len(line)) < 0:
            lines.append("[the rest of this file's changes are not shown]\n")
            break
        lines.append(line)
    return "".join(lines)


def _quoted(prefix: str, path: str) -> str:
    """As git writes a name, so that a line break in one cannot forge a line of the diff."""
    escaped = path.translate(_ESCAPES)
    return f"{prefix}/{path}" if escaped == path else f'"{prefix}/{escaped}"'
