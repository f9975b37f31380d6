"""Ctrl-C and SIGTERM, while a run is at stake."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn

from evalfarm_cli import exits
from evalfarm_cli.output.screen import console, warn


@contextlib.contextmanager
def interrupts(parting: str) -> Iterator[asyncio.Event]:
    """The first signal sets the event. The second leaves at once, with the `parting` warning."""
    loop, interrupted = asyncio.get_running_loop(), asyncio.Event()

    def on_signal() -> None:
        if interrupted.is_set():
            leave(parting)
        interrupted.set()

    with _handling(loop, on_signal):
        yield interrupted


@contextlib.contextmanager
def leaving_at_once() -> Iterator[None]:
    """For work in a thread, which nothing else can stop."""
    with _handling(asyncio.get_running_loop(), lambda: leave("interrupted")):
        yield


def leave(warning: str) -> NoReturn:
    """A private farm sees its lifeline close, and cleans up by itself."""
    warn(warning)
    console().show_cursor()
    sys.stdout.flush()
    os._exit(exits.INTERRUPTED)


@contextlib.contextmanager
def _handling(loop: asyncio.AbstractEventLoop, handler: Callable[[], None]) -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for number in before:
        loop.add_signal_handler(number, handler)
    try:
        yield
    finally:
        for number, earlier in before.items():
            loop.remove_signal_handler(number)
            signal.signal(number, earlier)
