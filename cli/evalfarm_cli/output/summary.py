"""The report at the end of a run. It is made from the record alone, so it is the same on every farm."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from evalfarm.core.records.run import RunRecord
from evalfarm.core.wording import counted, percent, span
from evalfarm.durations import describe
from evalfarm_cli import exits
from evalfarm_cli.output.changes import changes
from evalfarm_cli.output.failures import failures
from evalfarm_cli.output.figures import spending, tally
from evalfarm_cli.output.questions import answers
from evalfarm_cli.output.rates import cell_table, lifts, pool_table
from evalfarm_cli.output.screen import quoted, styled

_ENDINGS = {
    "running": "is still going",
    "interrupted": "was interrupted",
    "cancelled": "was cancelled",
    "budget": "spent its budget",
}


def summary(record: RunRecord) -> Iterator[Text]:
    if record.status == "refused":
        yield styled(f"\nRun {record.id} was refused before any attempt started:", "bold red")
        for problem in record.problems:
            yield from quoted(problem)
        return
    yield from failures(record.attempts)
    yield from cell_table(record.cells)
    yield from pool_table(record.pools)
    yield from lifts(record.comparisons)
    yield from answers(record.questions)
    yield from _baselines(record)
    if record.regressions:
        yield Text()
        yield from changes(record.regressions)
    for problem in record.problems:
        yield from quoted(problem, style="yellow")
    yield Text()
    yield from _conclusion(record)


def _baselines(record: RunRecord) -> Iterator[Text]:
    shots = Counter(c.baseline.status for attempt in record.attempts for c in attempt.captures if c.baseline)
    if shots:
        yield styled(
            f"\nBaselines: {shots['passed']} matched, {shots['changed']} changed, {shots['new']} new"
        )
    if shots["changed"] or shots["new"]:
        yield styled(f"  To accept these shots: evalfarm approve {record.id}", "dim")


def _conclusion(record: RunRecord) -> Iterator[Text]:
    code = exits.code_for_run(record)
    # Against an earlier run, failures alone fail nothing, and "passed" would overstate that.
    excused = record.regressions and record.counts["fail"]
    ending, style = {
        exits.PASSED: ("showed no regression" if excused else "passed", "green"),
        exits.FAILED: ("regressed" if record.regressed else "failed", "red"),
    }.get(code, (_ENDINGS.get(record.status, "had errors"), "yellow"))
    facts = [tally(record.counts)]
    if record.pass_rate is not None:
        facts.append(f"pass rate {percent(record.pass_rate)} ({span(record.interval)})")
        if record.counts["error"]:
            facts.append(f"{percent(record.pass_rate_with_errors)} with errors as failures")
    facts += [counted(record.usage.tokens, "token") if record.usage.tokens else "", spending(record.usage)]
    if record.finished_at:
        facts.append(describe(max(0, (record.finished_at - record.created_at).total_seconds())))
    yield Text.assemble(
        styled(f"Run {record.id} {ending}: ", f"bold {style}"), " · ".join(filter(None, facts))
    )
    if record.status == "budget":
        yield styled(
            f"To go on: evalfarm run --resume {record.id}, with a higher --max-cost or --max-tokens", "dim"
        )
    elif record.status != "running" and (record.status != "complete" or record.counts["error"]):
        yield styled(f"To redo its errors and unfinished attempts: evalfarm run --resume {record.id}", "dim")
