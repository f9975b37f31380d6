"""What the run's output and its checks say about a capture."""

from evalfarm.core.records.attempt import Check
from evalfarm.core.records.capture import BaselineRecord, CaptureRecord
from evalfarm.core.shots.job import MAX_PAGE_HEIGHT


def saved(record: CaptureRecord, path: str) -> str:
    facts = [f"{record.width}×{record.height}"]
    if record.truncated:
        facts.append(f"cut at {MAX_PAGE_HEIGHT:,} px")
    if record.status >= 400:
        facts.append(f"status {record.status}")
    return f"saved {path} ({', '.join(facts)})"


def compared(name: str, baseline: BaselineRecord) -> str:
    counts = f", {_counts(baseline)}" if baseline.changed_pixels else ""
    return f"compared {name} with its baseline: {baseline.status}{counts}"


def baseline_check(name: str, baseline: BaselineRecord, run_id: str) -> Check:
    remedy = f"if it is right, run `evalfarm approve {run_id}`"
    details = {
        "passed": None,
        "new": f"new: no shot has been approved yet; {remedy}",
        "changed": f"changed: {_counts(baseline)}, as {baseline.diff_path} shows; {remedy}",
    }
    return Check(
        label=f"baseline {name}", passed=baseline.status == "passed", detail=details[baseline.status]
    )


def _counts(baseline: BaselineRecord) -> str:
    pixels, percent = baseline.changed_pixels, baseline.changed_percent
    share = "under 0.01%" if percent < 0.01 else f"{percent:.2f}%"
    return f"{pixels:,} {'pixel differs' if pixels == 1 else 'pixels differ'} ({share})"
