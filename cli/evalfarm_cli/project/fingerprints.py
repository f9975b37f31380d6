"""Hashes that tell an edited eval from a regression. Equal values hash alike in every process."""

import ast
import functools
import hashlib
import inspect
import json
import re
import tokenize
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping, Set
from pathlib import Path, PurePath
from typing import Any

_DEEPEST = 100


def source_hash(body: Callable[..., Any]) -> str:
    """Covers the function's statements, but not its name, options, comments or layout."""
    code = getattr(inspect.unwrap(getattr(body, "func", body)), "__code__", None)
    return _functions(code.co_filename).get(code.co_firstlineno, "") if code else ""


def data_hash(value: object, root: Path) -> str:
    """Covers a case's data, or anything else made of plain values and objects."""
    return _hash(json.dumps(_plain(value, root, {}, 0)))


@functools.cache
def _functions(file: str) -> dict[int, str]:
    """Each function's first line, to its hash."""
    if not Path(file).is_file():
        return {}
    with tokenize.open(file) as source:
        tree = ast.parse(source.read())
    hashes: dict[int, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            statements = node.body if isinstance(node.body, list) else [node.body]
            hashes.setdefault(first, _hash("\n".join(map(ast.unparse, statements))))
    return hashes


def _plain(value: object, root: Path, seen: MutableMapping[int, object], depth: int) -> object:
    if isinstance(value, str):  # the same wherever the project is checked out
        return value.replace(f"{root}/", "") if value != str(root) else "."
    if isinstance(value, int | float | None):
        return value
    if id(value) in seen or depth > _DEEPEST:
        return "..."
    # Each is spelt out once, or objects that refer to one another would be walked along every path.
    if isinstance(value, dict | list) or getattr(value, "__dict__", None):
        seen[id(value)] = value
    plain = functools.partial(_plain, root=root, seen=seen, depth=depth + 1)
    if isinstance(value, Mapping):
        return sorted(([plain(key), plain(item)] for key, item in value.items()), key=lambda kv: repr(kv[0]))
    if isinstance(value, Set):
        # A set's order differs between processes, so no member may see what another has spelt out.
        return sorted((plain(member, seen=ChainMap({}, seen)) for member in value), key=repr)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, PurePath):
        return plain(str(value))
    if inspect.isfunction(value):
        return source_hash(value)
    if inspect.isclass(value) or inspect.ismodule(value):
        return value.__name__
    if public := {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}:
        return [type(value).__name__, plain(public)]
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
