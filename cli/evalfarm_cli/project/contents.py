"""Which of a project's files go into its bundle."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from evalfarm.core.bundle import excess
from evalfarm.errors import UsageError
from evalfarm_cli.project.ignoring import Rules, is_ignored, read_rules, rules_above
from evalfarm_cli.project.root import HISTORY_FOLDER

_NEVER = {".git", HISTORY_FOLDER, "__pycache__", ".DS_Store"}
_ENV_FILE = re.compile(r".*\.env|\.env[._-].*|\.envrc", re.IGNORECASE)
#: What `--out` writes. A folder that has all the reports holds an earlier run's results.
_REPORTS = {"run.json", "junit.xml", "summary.md", "report.html"}
_RESULTS = {*_REPORTS, "attempts"}
_VIRTUAL_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def list_contents(root: Path, include: Sequence[str] = ()) -> list[str]:
    """The files, links and folders to bundle, relative to the root, in a fixed order.

    `include` holds paths and globs, from the root, that are bundled even if they are ignored.
    """
    patterns = [pattern.removeprefix("./").strip("/") for pattern in include]
    included = GitIgnoreSpec.from_lines(f"/{pattern}" for pattern in patterns)
    # Only where these lead is an ignored folder opened, which spares a walk through `node_modules`.
    starts = [re.split(r"[*?\[\\]", f"{pattern}/")[0] for pattern in patterns]

    def walk(prefix: str, rules: list[Rules], inside_ignored: bool) -> Iterator[str]:
        folder = root / prefix
        rules = rules + read_rules(folder / ".gitignore", folder)
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        results = _RESULTS if {entry.name for entry in entries} >= _REPORTS else ()
        for entry in entries:
            if entry.name in results or _is_never_bundled(entry):
                continue
            is_folder = entry.is_dir(follow_symlinks=False)
            name = prefix + entry.name
            ignored = inside_ignored or is_ignored(entry.path, is_folder, rules)
            if not ignored or included.match_file(name):
                yield name
            if is_folder and (
                not ignored or any(s.startswith(f"{name}/") or f"{name}/".startswith(s) for s in starts)
            ):
                yield from walk(f"{name}/", rules, ignored)

    names: list[str] = []
    try:
        for name in walk("", rules_above(root), False):
            names.append(name)
            if limit := excess(files=len(names)):
                raise UsageError(f"{limit}; list what the evals do not need in {root / '.gitignore'}")
    except OSError as error:
        raise unreadable(error) from None
    return names


def unreadable(error: OSError) -> UsageError:
    what = error.filename or "the project"
    return UsageError(f"cannot bundle {what}: {error.strerror}; mend that, or list it in .gitignore")


def _is_never_bundled(entry: os.DirEntry[str]) -> bool:
    if entry.name in _NEVER:
        return True
    if entry.is_dir(follow_symlinks=False):
        return any(os.path.lexists(f"{entry.path}/{marker}") for marker in _VIRTUAL_ENVIRONMENT_MARKERS)
    return bool(_ENV_FILE.fullmatch(entry.name)) or not (entry.is_symlink() or entry.is_file())
