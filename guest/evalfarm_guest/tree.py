"""The workspace's files that belong in a diff."""

import contextlib
import os
import stat
from collections.abc import Iterator

from evalfarm_guest import files, ignores, wire

#: Dependencies, caches and version control, whether or not an ignore file lists them.
_LEFT_OUT = frozenset({
    ".git", ".hg", ".svn", "node_modules", "bower_components", ".pnpm-store", ".yarn", ".venv",
    "site-packages", "__pycache__", ".tox", ".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".vite",
})  # fmt: skip
#: Files that show the folder that holds them to be a virtual environment or a cache.
_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
#: The same, for a folder named `vendor`: Go's and Composer's.
_VENDOR_MARKERS = frozenset({"modules.txt", "autoload.php"})


def walk(inherited: list[ignores.Rule]) -> Iterator[tuple[str, os.stat_result]]:
    """Each file and link, by its path from the workspace."""
    folders = [("", inherited)]
    while folders:
        folder, rules = folders.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder or ".")}
        except OSError:
            continue
        markers = _MARKERS | _VENDOR_MARKERS if f"/{folder}".endswith("/vendor/") else _MARKERS
        if folder and not markers.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            with contextlib.suppress(OSError):
                _, text = files.read(f"{folder}.gitignore", 0, wire.MAX_DIFFED_BYTES)
                rules = rules + ignores.parse(os.fsdecode(text), below=len(folder))
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if name in _LEFT_OUT or ignores.ignored(rules, folder + name, name, is_folder):
                continue
            if is_folder:
                folders.append((f"{folder}{name}/", rules))
            elif status := status_of(folder + name):
                yield folder + name, status


def status_of(path: str) -> os.stat_result | None:
    """The status of the file or link at a path, if there is one."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None
