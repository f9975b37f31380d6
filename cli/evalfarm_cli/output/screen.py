"""Where output goes. Every piece of text reaches it through `say`, `styled` or `quoted`, which clean it."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterable
from typing import BinaryIO

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from evalfarm.core.text import clean

OUTCOME_STYLES = {"pass": "green", "fail": "red", "error": "yellow", "cancelled": "dim"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has left, such as `head`, neither ends the run nor changes its exit code."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@functools.cache
def console() -> Console:
    # A forced colour in CI is no reason for a live display, or for wrapping at 80 columns.
    return _Console(
        markup=False,
        emoji=False,
        highlight=False,
        soft_wrap=True,
        force_interactive=None if sys.stdout.isatty() else False,
    )


def styled(text: str, style: str = "") -> Text:
    return Text(clean(text), style)


def say(text: str = "", style: str = "") -> None:
    console().print(styled(text, style))


def show(lines: Iterable[Text]) -> None:
    if shown := list(lines):
        console().print(Text("\n").join(shown))


def warn(text: str) -> None:
    print(f"warning: {clean(text)}", file=sys.stderr)


def quoted(text: str, indent: int = 2, style: str = "") -> list[Text]:
    """Behind a gutter, no line can pass for one of evalfarm's own, or for a command to a CI runner."""
    return [
        Text.assemble((f"{' ' * indent}│ ", "dim"), (line, style))
        for line in clean(text).rstrip().split("\n")
    ]


def reserve_stdout() -> BinaryIO:
    """Gives the real standard output, and sends all else to standard error, whoever prints it."""
    sys.stdout.flush()
    reserved = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return reserved


def print_json(document: BaseModel, stdout: BinaryIO) -> None:
    with contextlib.suppress(BrokenPipeError), stdout:
        stdout.write(f"{document.model_dump_json(indent=2, ensure_ascii=True)}\n".encode())
