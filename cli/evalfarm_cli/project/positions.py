"""The line on which a TOML document sets a key, which `tomllib` does not keep."""

import re
import tomllib
from collections.abc import Iterator, Sequence

_MARK = "--line-"


def line_of(document: str, path: Sequence[str | int]) -> int | None:
    """Tags each mention of the key with its line, and sees which one the parser puts at `path`."""
    keys = [key for key in path if isinstance(key, str)]
    if not keys:
        return None
    mention = re.compile(rf"(?<![\w-]){re.escape(keys[-1])}(?=[\"']?\s*[=.\]])")
    lines = enumerate(document.split("\n"), 1)
    tagged = "\n".join(mention.sub(rf"\g<0>{_MARK}{number}", line) for number, line in lines)
    try:
        return min(_lines(tomllib.loads(tagged), keys), default=None)
    except tomllib.TOMLDecodeError:  # the key is spelt like a value, such as `true`
        return None


def _lines(table: object, keys: Sequence[str]) -> Iterator[int]:
    for tagged, value in table.items() if isinstance(table, dict) else ():
        key, _, line = tagged.partition(_MARK)
        if key == keys[0] and len(keys) > 1:
            yield from _lines(value, keys[1:])
        elif key == keys[0] and line.isdigit():
            yield int(line)
