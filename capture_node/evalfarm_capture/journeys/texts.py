"""The prompt and the page scripts, which lie beside this file."""

import functools
import json
from importlib.resources import files


@functools.cache
def read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def call(script: str, *arguments: object) -> str:
    """JavaScript that calls the one function in a script."""
    return f"({read(script)})(...{json.dumps(arguments)})"
