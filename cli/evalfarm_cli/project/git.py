"""What git can say about a project, where there is git and a repository."""

import subprocess
from collections.abc import Mapping
from pathlib import Path


def repository_of(root: Path) -> Path | None:
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def revision(root: Path, environ: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The commit and the branch. CI checks out a bare commit, and names the branch in a variable."""
    match _ask(root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD"):
        case [commit, "HEAD"]:
            names = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")
            return commit, next(filter(None, map(environ.get, names)), None)
        case [commit, branch]:
            return commit, branch
    return None, None


def exclude_files(repository: Path) -> list[Path]:
    """The user's and the repository's own lists of ignored files, in git's order."""
    default = "~/.config/git/ignore"
    personal = _ask(repository, "config", "--default", default, "--type=path", "core.excludesFile")
    return [*(repository / path for path in personal), repository / ".git/info/exclude"]


def _ask(folder: Path, *arguments: str) -> list[str]:
    if not repository_of(folder):
        return []
    try:
        answer = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, errors="replace", check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return []
    return answer.stdout.splitlines()
