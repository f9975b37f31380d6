"""The `evalfarm` command."""

import io
import signal
import sys

from evalfarm_cli.collector import collect_seldom
from evalfarm_cli.commands import app


def main() -> None:
    collect_seldom()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        app(prog_name="evalfarm")
    except Exception as error:
        sys.exit(_report(error))


def _report(error: BaseException) -> int:
    """Whatever went wrong, the exit code is never that of a failed eval."""
    import traceback

    from evalfarm.core.text import clean
    from evalfarm.errors import EvalfarmError
    from evalfarm_cli.exits import code_for_error

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, EvalfarmError | OSError):
        print(f"error: {clean(str(error))}", file=sys.stderr)
    else:
        traceback.print_exception(error)
    return code_for_error(error)
