"""Exit codes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalfarm.core.records.run import RunRecord

PASSED = 0
FAILED = 1
USAGE = 2
TROUBLE = 3
INTERRUPTED = 130


def code_for_error(error: BaseException) -> int:
    from evalfarm.errors import UsageError

    return USAGE if isinstance(error, UsageError) else TROUBLE


def code_for_run(record: "RunRecord") -> int:
    """Only a complete run passes or fails."""
    if record.status != "complete":
        return {"refused": USAGE, "cancelled": INTERRUPTED}.get(record.status, TROUBLE)
    if any(cell.under_minimum for cell in record.cells) or (
        record.regressions and record.regressions.regressed
    ):
        return FAILED
    return TROUBLE if record.counts["error"] or record.counts["cancelled"] else PASSED
