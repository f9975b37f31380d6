"""Where in the user's code something was written, for error messages."""

import sys
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

_PACKAGE = str(Path(__file__).parent) + "/"


@dataclass(frozen=True)
class Origin:
    file: str
    line: int

    def shown(self, root: Path) -> str:
        """`file:line`, relative to the project's root where it lies inside."""
        return f"{self.file.removeprefix(f'{root}/')}:{self.line}"


def caller() -> Origin:
    """The nearest frame that is not evalfarm's, nor the standard library's on evalfarm's behalf."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and (
        frame.f_code.co_filename.startswith((_PACKAGE, "<string>"))
        or frame.f_globals.get("__name__") in ("dataclasses", "contextlib")
    ):
        frame = frame.f_back
    return Origin(frame.f_code.co_filename, frame.f_lineno)
