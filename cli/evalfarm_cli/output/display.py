"""Shows a run as it goes: lines, and in a terminal a bar and the running attempts below them."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence

from rich.live import Live
from rich.text import Text

from evalfarm.core.events import Event
from evalfarm.durations import describe
from evalfarm_cli.output.figures import spending, tally
from evalfarm_cli.output.progress import Progress
from evalfarm_cli.output.screen import OUTCOME_STYLES, console, show

_BAR_WIDTH = 24
_MOST_ROWS = 8
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAMES_A_SECOND = 5


@contextlib.contextmanager
def display(progress: Progress) -> Iterator[Callable[[Sequence[Event]], None]]:
    """Gives the function that shows a batch of events."""
    began = time.monotonic()
    live = Live(
        console=console(),
        get_renderable=lambda: _panel(progress, time.monotonic(), began),
        refresh_per_second=_FRAMES_A_SECOND,
        transient=True,
    )
    with live if console().is_interactive else contextlib.nullcontext():
        yield lambda events: show(line for event in events for line in progress.take(event))


def _panel(progress: Progress, now: float, began: float) -> Text:
    running = list(progress.running.values())
    rows = max(0, min(_MOST_ROWS, console().height - 4))
    spinner = _SPINNER[int(now * _FRAMES_A_SECOND) % len(_SPINNER)]
    lines = [Text()]
    for attempt in running[:rows]:
        lines.append(
            Text.assemble(
                (f"{spinner:6}", "cyan"), attempt.name, (f" ({_clock(now - attempt.since)})", "dim")
            )
        )
    if len(running) > rows:
        lines.append(Text(f"      and {len(running) - rows:,} more", "dim"))
    done = sum(progress.counts.values())
    facts = (
        f"{done:,}/{progress.planned:,}",
        tally(progress.counts),
        spending(progress.usage),
        _clock(now - began),
    )
    lines.append(Text.assemble(_bar(progress), "  ", " · ".join(filter(None, facts))))
    for line in lines:
        line.truncate(console().width - 1, overflow="ellipsis")
    return Text("\n").join(lines)


def _bar(progress: Progress) -> Text:
    bar, done = Text(), 0
    for outcome, style in OUTCOME_STYLES.items():
        done += progress.counts[outcome]
        bar.append("━" * (_BAR_WIDTH * done // max(progress.planned, 1) - len(bar)), style)
    return bar.append("─" * (_BAR_WIDTH - len(bar)), "dim")


def _clock(seconds: float) -> str:
    return describe(int(seconds)) if seconds >= 1 else "0s"
