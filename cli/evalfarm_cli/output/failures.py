"""Why attempts did not pass."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.capture import BaselineRecord
from evalfarm.core.text import one_line
from evalfarm.core.wording import counted
from evalfarm_cli.output.figures import label
from evalfarm_cli.output.screen import OUTCOME_STYLES, quoted, styled

_MOST_SHOWN = 100
_MOST_NAMED = 5
_MOST_REGIONS = 5


def failures(attempts: Sequence[AttemptRecord]) -> Iterator[Text]:
    """Attempts that ended for the same reason are told once."""
    alike: dict[tuple[str, str | None, tuple[str | None, ...]], list[AttemptRecord]] = {}
    for attempt in attempts:
        if attempt.outcome in ("fail", "error"):
            details = tuple(check.detail for check in attempt.checks if not check.passed)
            alike.setdefault((attempt.outcome, attempt.reason, details), []).append(attempt)
    groups = list(alike.values())
    for group in groups[:_MOST_SHOWN]:
        yield Text()
        for attempt in group[:_MOST_NAMED]:
            word = (f"{attempt.outcome.upper():6}", f"bold {OUTCOME_STYLES[attempt.outcome]}")
            yield Text.assemble(word, (f"{label(attempt)} #{attempt.number}", "bold"))
        if len(group) > _MOST_NAMED:
            yield styled(f"      and {len(group) - _MOST_NAMED:,} more with the same reason", "dim")
        yield from _account(group[0])
    if left_out := sum(map(len, groups[_MOST_SHOWN:])):
        yield styled(
            f"\n{counted(left_out, 'more attempt')} did not pass; --json and --out have them all.", "dim"
        )


def _account(attempt: AttemptRecord) -> Iterator[Text]:
    reason = attempt.reason or "no reason was recorded"
    yield from quoted(reason)
    for check in attempt.checks:
        if not check.passed and (check.label not in reason or (check.detail or "").strip() not in reason):
            yield from quoted(f"{check.label}: {check.detail or 'failed'}")
    for capture in attempt.captures:
        if capture.baseline and capture.baseline.status == "changed":
            yield styled(f'  "{one_line(capture.name)}" {_difference(capture.baseline)}')
    if attempt.tries > 1:
        yield styled(f"  This was try {attempt.tries}.", "dim")
    if output := (attempt.app_output or "").strip():
        yield styled("  The app's last output:", "dim")
        yield from quoted(output, style="dim")


def _difference(baseline: BaselineRecord) -> str:
    pixels = counted(baseline.changed_pixels, "pixel")
    amount = f"differs from its baseline in {pixels} ({baseline.changed_percent:.2f}%)"
    regions = baseline.regions
    if not regions or not isinstance(regions, list):
        return amount
    places = []
    for region in regions[:_MOST_REGIONS]:
        match region:
            case {"x": int(x), "y": int(y), "width": int(width), "height": int(height)}:
                places.append(f"{width}×{height} at ({x}, {y})")
            case _:  # a form that this version does not know
                return amount
    more = f" and {len(regions) - len(places)} more" if len(regions) > len(places) else ""
    return f"{amount}: {', '.join(places)}{more}"
