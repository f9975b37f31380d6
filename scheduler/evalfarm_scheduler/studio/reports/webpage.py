"""`report.html`: the run and its attempts on one page, with no script and no server."""

import base64
import contextlib
import hashlib
from pathlib import Path

from markupsafe import Markup

from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm_scheduler.studio.links import DiskLinks
from evalfarm_scheduler.studio.rendering import render, stylesheet
from evalfarm_scheduler.studio.views.dossier import Dossier
from evalfarm_scheduler.studio.views.evidence import Allowance, exhibits_of, wanted
from evalfarm_scheduler.studio.views.paging import page_of
from evalfarm_scheduler.studio.views.selection import Selection
from evalfarm_scheduler.studio.views.sheet import strips_of, tiles_of
from evalfarm_scheduler.studio.views.table import rows_of

MOST_ATTEMPTS = 300
_ROWS = 500
_ALLOWANCE = Allowance(entries=60, entry_characters=1_000, log_characters=10_000, diff_lines=300)
_GRAVEST_FIRST = ("fail", "error", "pass", "cancelled")


def report_html(record: RunRecord, out_dir: Path) -> str:
    gravest = sorted(record.attempts, key=lambda attempt: _GRAVEST_FIRST.index(attempt.outcome))
    chosen = {attempt.id for attempt in gravest[:MOST_ATTEMPTS]}
    attempts = [attempt for attempt in record.attempts if attempt.id in chosen]
    return render(
        "report.html",
        run=record,
        links=DiskLinks(),
        style=Markup(stylesheet()),
        style_hash=base64.b64encode(hashlib.sha256(stylesheet().encode()).digest()).decode(),
        rows=page_of(rows_of(record, Selection()), 1, _ROWS),
        strips=strips_of(record, tiles_of(attempts)),
        dossiers=[Dossier(each, exhibits_of(each, _read(each, out_dir), _ALLOWANCE)) for each in attempts],
    )


def _read(attempt: AttemptRecord, out_dir: Path) -> dict[str, bytes]:
    data = {}
    for path in wanted(attempt):
        file = (out_dir / attempt.dir / path).resolve()
        if file.is_relative_to(out_dir.resolve()):  # the record came from a server
            with contextlib.suppress(FileNotFoundError):
                data[path] = file.read_bytes()
    return data
