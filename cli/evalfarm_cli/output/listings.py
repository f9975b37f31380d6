"""Lists: what a run would do, and the runs in history."""

from collections.abc import Iterator

from rich.text import Text

from evalfarm.core.api import RunList
from evalfarm.core.plan import Plan
from evalfarm.core.records.run import RunSummary
from evalfarm.core.text import one_line
from evalfarm.core.wording import counted, passed, percent
from evalfarm.durations import describe
from evalfarm_cli.output.figures import spending
from evalfarm_cli.output.screen import styled
from evalfarm_cli.output.tables import columns


def plan_table(plan: Plan) -> Iterator[Text]:
    rows = [
        [
            spec.name,
            one_line(spec.file),
            one_line(", ".join(agent.name for agent in spec.agents)),
            ", ".join(environment.name for environment in spec.environments),
            f"{len(spec.cases):,}" if spec.cases else "",
            f"{spec.options.runs:,}",
            f"{spec.attempt_count:,}",
            describe(spec.options.timeout),
            one_line(", ".join(spec.options.tags)),
        ]
        for spec in plan.evals
    ]
    header = ("eval", "file", "agents", "environments", "cases", "runs", "attempts", "timeout", "tags")
    yield from columns(header, rows)
    limits = "".join(f", {key} {value}" for key, value in plan.options.model_dump(exclude_none=True).items())
    yield styled(
        f"\n{counted(plan.attempt_count, 'attempt')} of {counted(len(plan.evals), 'eval')}{limits}. "
        "Nothing was run."
    )


def run_table(listed: RunList, *, with_project: bool) -> Iterator[Text]:
    rows: list[list[Text | str]] = [
        [
            run.id,
            f"{run.created_at.astimezone():%Y-%m-%d %H:%M}",
            run.project if with_project else "",
            _status(run),
            passed(run.counts),
            percent(run.pass_rate),
            f"{run.counts['error']:,}" if run.counts["error"] else "",
            spending(run.usage),
            run.profile or "",
            revision(run),
        ]
        for run in listed.runs
    ]
    header = (
        "run",
        "started",
        "project",
        "status",
        "passed",
        "rate",
        "errors",
        "cost",
        "profile",
        "revision",
    )
    yield from columns(header, rows)
    if listed.total > len(rows):
        yield styled(f"The newest {len(rows):,} of {listed.total:,}; --limit shows more.", "dim")


def heading(run: RunSummary) -> Text:
    facts = [run.project, f"profile {run.profile}" if run.profile else "", revision(run)]
    facts.append(counted(run.planned, "attempt"))
    return Text.assemble(styled(f"Run {run.id}", "bold"), styled(f": {' · '.join(filter(None, facts))}"))


def revision(run: RunSummary) -> str:
    return one_line("@".join(filter(None, (run.branch, (run.commit or "")[:7]))))


def _status(run: RunSummary) -> Text:
    if run.reference:
        return styled("reference")
    return styled("regressed", "red") if run.regressed else styled(run.status)
