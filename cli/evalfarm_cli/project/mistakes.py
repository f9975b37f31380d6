"""Words what is wrong with data that a person typed."""

import difflib
import reprlib
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from evalfarm.core.values import complaint
from evalfarm.errors import UsageError

KeyPath = tuple[str | int, ...]
_Model = TypeVar("_Model", bound=BaseModel)

_MOST_PROBLEMS = 10

#: Said in place of a regular expression.
_FORMS = {
    "cpu": 'should be a number of cores, such as 2 or "500m"',
    "memory": 'should be a size with its unit, such as "2Gi" or "512Mi"',
    "env": "is not the name of a variable",
    "secrets": "takes the names of variables, never their values",
}


def checked(model: type[_Model], given: Mapping[str, Any], place: Callable[[KeyPath], str]) -> _Model:
    """Validates `given`, or raises `UsageError` with a line per mistake, each led by its key's `place`."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = error.errors()[:_MOST_PROBLEMS]
        lines = (f"{place(problem['loc'])}: {_word(model, problem)}" for problem in problems)
        raise UsageError("\n".join(lines)) from None


def nearest(word: str, known: Collection[str]) -> str:
    return max(known, key=lambda option: difflib.SequenceMatcher(None, word.lower(), option.lower()).ratio())


def unknown_key(path: KeyPath, known: Collection[str]) -> str:
    return (
        f'unknown key "{_dotted(path)}"; the nearest known key is "{nearest(str(path[-1]), known)}" '
        f"(known here: {', '.join(sorted(known))})"
    )


def _word(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    path, kind = problem["loc"], problem["type"]
    message = complaint(problem)
    if kind == "extra_forbidden":
        return unknown_key(path, _table_at(model, path[:-1]).model_fields)
    if kind == "value_error":
        return f"{_dotted(path)}: {message}" if path else message
    if kind == "string_pattern_mismatch":
        return f"{_dotted(path)} {_FORMS.get(path[0], 'should be one line of plain text')}"
    demand = "should be a table" if kind in ("model_type", "dict_type") else message.partition(" ")[2]
    subject = f"the names in {_dotted(path[:-2])}" if path[-1] == "[key]" else _dotted(path)
    return f"{subject} {demand}, not {reprlib.repr(problem['input'])}"


def _table_at(model: type[BaseModel], path: KeyPath) -> type[BaseModel]:
    table: Any = model
    for key in path:
        is_model = isinstance(table, type) and issubclass(table, BaseModel)
        table = table.model_fields[key].annotation if is_model else get_args(table)[-1]
    found: type[BaseModel] = table
    return found


def _dotted(path: KeyPath) -> str:
    parts = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in path if key != "[key]")
    return "".join(parts).removeprefix(".")
