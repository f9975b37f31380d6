"""Finds a project's eval files and imports them."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from evalfarm.errors import UsageError
from evalfarm.evaluation import Eval
from evalfarm.loading import load_evals
from evalfarm_cli.output.screen import warn

DEFAULT_FOLDER = "evals"
_SUFFIX = "_eval.py"
_NOT_BUNDLED = "is not in the bundle: it is git-ignored or a link. List it under `include` in evalfarm.toml"


def project_paths(root: Path, typed: Sequence[str]) -> list[str]:
    """The files and folders named on the command line, relative to the root."""
    paths = set()
    for path in typed:
        if not Path(path).exists():
            raise UsageError(f"there is no file or folder {path}")
        if not (found := Path(path).resolve()).is_relative_to(root):
            raise UsageError(f"{path} lies outside the project at {root}; run evalfarm from its own project")
        paths.add(found.relative_to(root).as_posix())
    return sorted(paths)


def is_under(name: str, path: str) -> bool:
    return path == "." or f"{name}/".startswith(f"{path}/")


def eval_files(root: Path, paths: Sequence[str], contents: Sequence[str]) -> list[str]:
    """A file is taken whatever its name; in a folder, those that end in `_eval.py`."""
    files: list[str] = []
    for path in paths or [DEFAULT_FOLDER]:
        inside = [name for name in contents if is_under(name, path)]
        if not inside and path != "." and (root / path).exists():
            raise UsageError(f"{path} {_NOT_BUNDLED}")
        if (root / path).is_file():
            files += inside
        else:
            files += filter(_is_eval_file, inside)
            for name in _ignored_eval_files(root, inside):
                warn(f"{name} is git-ignored, so it does not run; list it under `include` in evalfarm.toml")
    for file in files:
        if (root / file).is_symlink() and not _stays_inside(root, file):
            raise UsageError(f"{file} is a link that leads out of the bundle; put the file in the project")
    if not files:
        folders = " or ".join(str(root / path) for path in paths or [DEFAULT_FOLDER])
        raise UsageError(
            f"no evals found: {folders} has no *{_SUFFIX} file. `evalfarm init` writes a first one"
        )
    return list(dict.fromkeys(files))


def collect(root: Path, files: Sequence[str]) -> list[tuple[str, Eval]]:
    """Each eval, with the file whose import declares it."""
    with importing_from(root):
        found = [(file, declared) for file in files for declared in load_evals(root, file)]
    if not found:
        raise UsageError(
            f"no evals found in {', '.join(files[:5])}; mark an `async def` with @evaluate(NAME)"
        )
    first: dict[str, Eval] = {}
    for _, declared in found:
        if (other := first.setdefault(declared.name, declared)) is not declared:
            raise UsageError(
                f'{declared.origin.shown(root)}: there is already an eval named "{declared.name}", '
                f"at {other.origin.shown(root)}; rename one"
            )
    return found


@contextlib.contextmanager
def importing_from(root: Path) -> Iterator[None]:
    """Puts the project on the import path for a while; for good, its `token.py` could shadow Python's."""
    search_path, without_bytecode = list(sys.path), sys.dont_write_bytecode
    sys.path.insert(0, str(root))
    sys.dont_write_bytecode = True  # it would litter the project, and miss an edit made in the same second
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = search_path, without_bytecode


def _is_eval_file(name: str) -> bool:
    return name.endswith(_SUFFIX) and not PurePosixPath(name).name.startswith(".")


def _ignored_eval_files(root: Path, bundled: Sequence[str]) -> list[str]:
    folders = (root / name for name in bundled if (root / name).is_dir() and not (root / name).is_symlink())
    found = {file.relative_to(root).as_posix() for folder in folders for file in folder.glob(f"*{_SUFFIX}")}
    return sorted(filter(_is_eval_file, found.difference(bundled)))


def _stays_inside(root: Path, link: str) -> bool:
    return not (root / link).readlink().is_absolute() and (root / link).resolve().is_relative_to(root)
