"""The pace of Python's garbage collector."""

import gc


def collect_seldom() -> None:
    """At the usual pace, collecting is most of the cost of parsing a large record, and slows imports."""
    gc.set_threshold(100_000)


def collect_often() -> None:
    """For a process whose garbage can hold files and pictures. What it has imported is never looked at."""
    gc.freeze()
    gc.set_threshold(2_000)
