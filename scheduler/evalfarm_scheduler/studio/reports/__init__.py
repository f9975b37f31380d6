"""The files that `--out` adds for CI."""

import os
from pathlib import Path

from evalfarm.core.records.run import RunRecord
from evalfarm_scheduler.studio.reports.junit import junit_xml
from evalfarm_scheduler.studio.reports.markdown import summary_markdown
from evalfarm_scheduler.studio.reports.webpage import report_html


def write_reports(record: RunRecord, out_dir: Path) -> None:
    """The run's kept files must be in `out_dir` already. Raises `OSError` if a file cannot be written."""
    summary = summary_markdown(record)
    out_dir.mkdir(parents=True, exist_ok=True)
    (out_dir / "junit.xml").write_bytes(junit_xml(record, out_dir))
    (out_dir / "summary.md").write_text(summary, "utf-8")
    (out_dir / "report.html").write_text(report_html(record, out_dir), "utf-8")
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("a", encoding="utf-8") as file:
            file.write(f"\n{summary}")
