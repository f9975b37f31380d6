"""`summary.md`. Names are escaped, and what agents and pages wrote is fenced."""

import re
from collections.abc import Iterator, Sequence

from evalfarm.core import wording
from evalfarm.core.records.run import RunRecord
from evalfarm.core.text import clean, one_line, shortened
from evalfarm.durations import describe
from evalfarm_scheduler.studio.views.selection import Selection
from evalfarm_scheduler.studio.views.table import Row, rows_of

# Together these keep it under the 1 MiB that GitHub takes of a step's summary.
_ROWS = 100
_REASONS = 20
_REASON_CHARACTERS = 1_000
_NAME_CHARACTERS = 120


def summary_markdown(record: RunRecord) -> str:
    sections = (_headline, _regressions, _cells, _comparisons, _questions, _reasons)
    return "\n\n".join(block for section in sections for block in section(record)) + "\n"


def _headline(run: RunRecord) -> Iterator[str]:
    yield f"## {_name(run.project)}: {wording.passed(run.counts)} passed" + ", regressed" * run.regressed
    facts = [f"Run `{run.id}`", "budget spent" if run.status == "budget" else run.status]
    if run.pass_rate is not None:
        facts.append(f"pass rate **{_name(wording.percent(run.pass_rate))}** ({wording.span(run.interval)})")
    if errors := run.counts["error"]:
        rate = _name(wording.percent(run.pass_rate_with_errors))
        facts.append(f"**{wording.counted(errors, 'error')}** ({rate} with errors as failures)")
    if run.counts["cancelled"]:
        facts.append(f"{run.counts['cancelled']:,} cancelled")
    if run.usage.cost or run.usage.tokens:
        facts.append(_name(wording.cost(run.usage)))
    if run.finished_at:
        facts.append(describe((run.finished_at - run.created_at).total_seconds()))
    yield " · ".join(
        facts + [_name(part) for part in (run.profile, run.branch, (run.commit or "")[:8]) if part]
    )
    yield from map(_fenced, run.problems[:_REASONS])


def _regressions(run: RunRecord) -> Iterator[str]:
    found = run.regressions
    if not found:
        return
    yield f"### Against run `{found.against}`" if found.against else "### Against earlier runs"
    if found.difference is not None:
        verdict = "**Regressed.**" if found.regressed else "No regression found."
        change = f"{wording.points(found.difference)} points ({wording.points_span(found.interval)})"
        yield f"{verdict} Over {wording.counted(found.compared, 'cell')}: {change}."
    yield from found.caveats()
    rows = [
        (_name(wording.cell_name(cell)), cell.change, wording.passed(cell.before), wording.passed(cell.after))
        for cell in found.cells
    ]
    yield from _table(("Cell", "Change", "Before", "After"), rows)


def _cells(run: RunRecord) -> Iterator[str]:
    yield "### Cells"
    head = ("Eval", "Cell", "Passed", "Rate", "95% interval", "Errors", "Cost", "Mean time", "Note")
    rows = rows_of(run, Selection())
    if len(rows) > _ROWS:
        rows.sort(key=lambda row: not row.under_minimum)
    yield from _table(head, [_cell(row) for row in rows])


def _cell(row: Row) -> tuple[str, ...]:
    rate = row.rate
    cases = f" ({wording.counted(row.pool.cases, 'case')})" if row.pool.cases and not row.is_case else ""
    return (
        "" if row.is_case else _name(row.pool.eval),
        "↳ " * row.is_case + _name(row.name) + cases,
        wording.passed(rate.counts),
        _name(wording.percent(rate.pass_rate)),
        wording.span(rate.interval),
        f"{rate.counts['error'] or ''}",
        _name(wording.cost(rate.usage)),
        wording.NOTHING if rate.mean_seconds is None else describe(rate.mean_seconds),
        "**under its minimum**" if row.under_minimum else "baseline" * row.cells[0].is_baseline,
    )


def _comparisons(run: RunRecord) -> Iterator[str]:
    rows = [
        (
            _name(" / ".join(filter(None, (each.eval, each.within)))),
            f"{_name(each.variant)} over {_name(each.baseline)}",
            wording.points(each.lift),
            wording.points_span(each.interval),
            "**a difference**" if each.different else "cannot tell",
        )
        for each in run.comparisons
    ]
    if rows:
        yield "### Lift"
        yield from _table(("Eval", "Sides", "Points", "95% interval", "Verdict"), rows)


def _questions(run: RunRecord) -> Iterator[str]:
    rows = [
        (
            _name(" / ".join(filter(None, (each.eval, each.within)))),
            _name(each.text),
            f"{_name(each.first)} {each.first_wins}, {_name(each.second)} {each.second_wins}",
            f"{each.ties} / {each.splits} / {each.errors}",
            f"**{_name(each.winner)}**" if each.winner else "cannot tell",
        )
        for each in run.questions
    ]
    if rows:
        yield "### Questions"
        yield from _table(("Eval", "Question", "Wins", "Ties / splits / errors", "Winner"), rows)


def _reasons(run: RunRecord) -> Iterator[str]:
    for outcome, title in (("fail", "Failures"), ("error", "Errors")):
        attempts = [attempt for attempt in run.attempts if attempt.outcome == outcome]
        if attempts:
            yield f"### {title}"
        for attempt in attempts[:_REASONS]:
            yield f"{_name(wording.cell_name(attempt))}, attempt {attempt.number}:"
            yield _fenced(attempt.reason or outcome)
        yield from _rest(len(attempts) - _REASONS)


def _table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows[:_ROWS]))
    yield from _rest(len(rows) - _ROWS)


def _rest(left_out: int) -> Iterator[str]:
    if left_out > 0:
        yield f"And {left_out:,} more, in `run.json`."


def _name(text: str) -> str:
    """Safe inside a line or a table cell, and at the start of a paragraph."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$#!@:]|^[-+=]", r"\\\g<0>", one_line(text, _NAME_CHARACTERS))
    return re.sub(r"^(\d+)([.)])(?!\d)", r"\1\\\2", escaped)


def _fenced(text: str) -> str:
    shown = shortened(clean(text), _REASON_CHARACTERS)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", shown)), default=0))
    return f"{fence}text\n{shown}\n{fence}"
