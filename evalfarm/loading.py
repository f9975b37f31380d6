"""Imports eval files, the same way where the command is typed and on a worker."""

import importlib.util
import re
import sys
import traceback
from pathlib import Path

from evalfarm.errors import EvalfarmError, UsageError
from evalfarm.evaluation import Eval, collecting


def load_evals(root: Path, file: str) -> list[Eval]:
    """Imports `root/file` and returns the evals that it declares, itself or through a neighbour's function.

    The file sees its own folder and the root on the import path. The project's modules are
    imported afresh for each file, as they are on a worker, so two folders can each have a `shared.py`.
    """
    path = root / file
    _forget_project_modules(root)
    sys.path[:] = [str(path.parent), str(root), *(p for p in sys.path if not in_project(p, root))]
    name = "evalfarm_eval_" + re.sub(r"\W", "_", file)
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise UsageError(f"{file} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    declared: list[Eval] = []
    try:
        with collecting(declared):
            spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise UsageError(f"{locate(error, root) or file}: {summarize(error)}") from error
    # Importing another eval file declares that file's evals too; they are not this file's.
    return [e for e in declared if e.origin.file == str(path) or not e.origin.file.endswith("_eval.py")]


def locate(error: BaseException, root: Path) -> str | None:
    """`file:line` of the project's innermost part in an error."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    own = [f"{Path(file).relative_to(root)}:{line}" for file, line in places if in_project(file, root)]
    return own[-1] if own else None


def summarize(error: BaseException) -> str:
    """An error in a line, with its type unless evalfarm worded it."""
    if isinstance(error, EvalfarmError):
        return str(error)
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def in_project(path: str, root: Path) -> bool:
    """Installed packages are not the project's, even where the virtual environment lies inside it."""
    return (
        f"{path}/".startswith(f"{root}/")
        and not f"{path}/".startswith(_FIXED_PATHS)
        and "/site-packages" not in path
    )


def _forget_project_modules(root: Path) -> None:
    for name, module in list(sys.modules.items()):
        if name in _FIXED_MODULES or name.partition(".")[0].startswith("evalfarm"):
            continue
        if in_project(_file_of(module) or "", root):
            sys.modules.pop(name, None)
            # A folder with no `__init__.py` is a module with no file, and it would keep hold of this one.
            while (name := name.rpartition(".")[0]) and not _file_of(sys.modules.get(name)):
                sys.modules.pop(name, None)


def _file_of(module: object) -> str | None:
    """Asking a lazy module for the attribute would load it."""
    file: str | None = getattr(module, "__dict__", {}).get("__file__")
    return file


_FIXED_MODULES = frozenset(sys.modules)
_FIXED_PATHS = (f"{Path(__file__).parent}/", f"{Path(traceback.__file__).parent}/")
