"""Durations: seconds, or text such as "500ms", "90s", "15m", "1h30m" and "30d"."""

import math
import re

from evalfarm.errors import UsageError

Duration = float | str

_SECONDS_PER = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
_NUMBER = r"\d+(?:\.\d+)?"
_PART = rf"({_NUMBER}) ?(ms|s|m|h|d) ?"


def to_seconds(duration: object) -> float:
    """Reads a duration, or raises `UsageError`."""
    if isinstance(duration, str):
        text = duration.strip()
        if re.fullmatch(_NUMBER, text):
            return float(text)
        if re.fullmatch(f"(?:{_PART})+", text):
            return sum(float(number) * _SECONDS_PER[unit] for number, unit in re.findall(_PART, text))
    elif isinstance(duration, int | float) and not isinstance(duration, bool) and 0 <= duration < math.inf:
        return float(duration)
    raise UsageError(f'{duration!r} is not a duration; give seconds, or text such as "500ms", "90s" or "15m"')


def describe(seconds: float) -> str:
    """Words a duration for people: "250ms", "1.5s", "2m 5s", "1h 30m"."""
    if seconds < 1:
        return f"{seconds * 1000:.0f}ms"
    if seconds < 60:
        return f"{seconds:.1f}".removesuffix(".0") + "s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest}s".removesuffix(" 0s")
    return f"{minutes // 60}h {minutes % 60}m".removesuffix(" 0m")
