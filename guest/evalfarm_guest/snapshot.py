"""The workspace as setup left it, and what has changed since.

Taking the snapshot reads only the files that setup wrote. The worker still has all the others.
"""

import hashlib
import os
import stat
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from evalfarm_guest import files, ignores, tree, wire

#: `pristine`: as the worker sent it. `unread`: too large, or closed to the guest.
Content = Literal["text", "pristine", "unread", "binary"]
#: A file at one time: git's mode for it, what it holds, and the data of a `text`.
Side = tuple[int, Content, bytes]
Change = tuple[bytes, Side | None, Side | None]

_MAX_SAVED_BYTES = 256 * 1024 * 1024
_MAX_CHANGES = 5000
_MAX_CHANGED_BYTES = 16 * 1024 * 1024
#: File times are coarse: a write this soon after the last may leave them as they were.
_CLOCK_STEP_NS = 1_000_000_000
_SNIFFED_BYTES = 8000


class _Known(NamedTuple):
    #: Differs after any write. None when that cannot be relied on.
    stamp: int | None
    mode: int
    content: Content
    digest: bytes
    #: Where a `text` lies among the saved ones.
    offset: int = 0
    size: int = 0


class Snapshot:
    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._known: dict[str, _Known] = {}
        self._rules: list[ignores.Rule] = []
        self._saved = -1
        self._sent_at = time.time_ns() - 2 * _CLOCK_STEP_NS

    def note_pristine(self, path: str, data: bytes) -> None:
        """Remembers a file that the worker has just sent, and dates it back so that any write shows."""
        os.utime(path, ns=(self._sent_at, self._sent_at))
        if len(data) <= wire.MAX_DIFFED_BYTES:
            status = os.lstat(path)
            content: Content = "binary" if _is_binary(data) else "pristine"
            self._known[path] = _Known(_stamp(status), _mode(status), content, _digest(data))

    def take(self, ignore_files: Sequence[tuple[str, str]]) -> None:
        """`ignore_files` are those above the workspace: the path down from each, and its text."""
        self._rules = [rule for above, text in ignore_files for rule in ignores.parse(text, above)]
        self._saved = files.nameless(self._scratch)
        sent, self._known = self._known, {}
        settled = time.time_ns() - _CLOCK_STEP_NS
        offset = 0
        for path, status in tree.walk(self._rules):
            if (known := sent.get(path)) and known.stamp == _stamp(status):
                self._known[path] = known
                continue
            mode, content, data = _look(path, status)
            digest = _digest(data)
            stamp = _stamp(status) if content != "text" or status.st_mtime_ns < settled else None
            if offset + len(data) > _MAX_SAVED_BYTES:
                content, data = "unread", b""
            files.write_all(self._saved, data)
            self._known[path] = _Known(stamp, mode, content, digest, offset, len(data))
            offset += len(data)

    def changes(self) -> tuple[list[Change], int]:
        """The changed files, and how many more there are. New ones come last: a build can make thousands."""
        present = dict(tree.walk(self._rules))
        changes: list[Change] = []
        size = more = 0
        for path in (*sorted(self._known), *sorted(present.keys() - self._known.keys())):
            # As in git, a file that was there before is not hidden by a new ignore rule.
            if change := self._change(path, present.get(path) or tree.status_of(path)):
                size += len(path) + sum(len(side[2]) for side in change[1:] if side)
                if len(changes) < _MAX_CHANGES and size < _MAX_CHANGED_BYTES:
                    changes.append(change)
                else:
                    more += 1
        return changes, more

    def _change(self, path: str, status: os.stat_result | None) -> Change | None:
        known = self._known.get(path)
        if known and status and known.stamp == _stamp(status):
            return None
        after = _look(path, status) if status else None
        if (
            known
            and after
            and after[1] == "text"
            and (known.mode, known.digest) == (after[0], _digest(after[2]))
        ):
            return None
        before = known and (known.mode, known.content, os.pread(self._saved, known.size, known.offset))
        if all(side is None or side[1] == "binary" for side in (before, after)):
            return None
        return os.fsencode(path), before, after


def _look(path: str, status: os.stat_result) -> Side:
    mode = _mode(status)
    large = status.st_size > wire.MAX_DIFFED_BYTES
    try:
        if stat.S_ISLNK(mode):
            return mode, "text", os.readlink(os.fsencode(path))
        _, data = files.read(path, 0, _SNIFFED_BYTES if large else status.st_size)
    except OSError:
        return mode, "unread", b""
    if _is_binary(data):
        return mode, "binary", b""
    return (mode, "unread", b"") if large else (mode, "text", data)


def _is_binary(data: bytes) -> bool:
    return b"\0" in data[:_SNIFFED_BYTES]


def _mode(status: os.stat_result) -> int:
    if stat.S_ISLNK(status.st_mode):
        return stat.S_IFLNK
    return stat.S_IFREG | (0o755 if status.st_mode & stat.S_IXUSR else 0o644)


def _stamp(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
