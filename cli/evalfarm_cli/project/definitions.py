"""What a function uses from around it: constants, and the project's other functions and classes."""

import contextlib
import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType

from evalfarm.loading import in_project
from evalfarm_cli.project.fingerprints import data_hash

_CONSTANTS = (str, bytes, int, float, PurePath, dict, list, tuple, set, frozenset)
#: A name, and the value that it has.
_Use = tuple[str, object]


class Definitions:
    """Hashes each definition once, however many evals use it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        #: By `id`. Each value is kept too, so that no other takes its `id`.
        self._hashes: dict[int, tuple[object, str]] = {}

    def hash(self, start: object) -> str:
        """Covers all that a function or class leads to, and not the function itself."""
        seen, todo, parts = {id(start)}, [start], set()
        while todo:
            for name, value in self._uses(todo.pop()):
                is_own = self._is_own(value)
                if is_own or isinstance(value, _CONSTANTS):
                    parts.add((name, self._hash(value)))
                if is_own and id(value) not in seen:
                    seen.add(id(value))
                    todo.append(value)
        return data_hash(parts, self._root)

    def _hash(self, value: object) -> str:
        if id(value) not in self._hashes:
            self._hashes[id(value)] = value, data_hash(value, self._root)
        return self._hashes[id(value)][1]

    def _uses(self, value: object) -> Iterator[_Use]:
        if isinstance(value, functools.partial):
            yield from {"function": value.func, "arguments": value.args, **value.keywords}.items()
        elif isinstance(value, FunctionType):
            yield from self._function_uses(value)
        elif isinstance(value, type):
            yield from (("base", base) for base in value.__bases__)
            for name, member in vars(value).items():
                member = getattr(member, "__func__", getattr(member, "fget", member))
                if inspect.isfunction(member) or not name.startswith("_"):
                    yield name, member
        else:
            yield "class", type(value)

    def _function_uses(self, function: FunctionType) -> Iterator[_Use]:
        free, attributes = _names(function.__code__)
        used = {name: function.__globals__[name] for name in free if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it has no value yet
                used[name] = cell.cell_contents
        yield from used.items()
        if function.__defaults__ or function.__kwdefaults__:
            yield "defaults", (function.__defaults__, function.__kwdefaults__)
        for module in used.values():
            if isinstance(module, ModuleType) and in_project(vars(module).get("__file__") or "", self._root):
                yield from ((name, vars(module)[name]) for name in attributes if name in vars(module))

    def _is_own(self, value: object) -> bool:
        """A function or class of the project, or an object of such a class."""
        if isinstance(value, FunctionType):
            return in_project(value.__code__.co_filename, self._root)
        kind = value if isinstance(value, type) else type(value)
        # The project's modules are forgotten between eval files, and no other module is.
        module = sys.modules.get(kind.__module__)
        return module is None or in_project(getattr(module, "__file__", None) or "", self._root)


@functools.cache
def _names(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that the code reads, and all of its names, which include attributes."""
    free = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    nested = [_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return (
        frozenset(free).union(*(names[0] for names in nested)),
        frozenset(code.co_names).union(*(names[1] for names in nested)),
    )
