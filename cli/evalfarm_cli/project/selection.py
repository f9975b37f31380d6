"""Filters and flags, which work alike on a project here and on the copy that a farm holds."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from evalfarm.core.limits import MAX_ATTEMPTS
from evalfarm.core.options import RunOptions
from evalfarm.core.plan import EvalSpec, Filters, Plan
from evalfarm.errors import UsageError
from evalfarm_cli.project.cascade import resolve
from evalfarm_cli.project.collection import is_under


@dataclass(frozen=True)
class Choice:
    """What the command line says about a run."""

    profile: str | None = None
    filters: Filters = field(default_factory=Filters)
    runs: int | None = None
    options: RunOptions = field(default_factory=RunOptions)


def narrow(plan: Plan, choice: Choice) -> Plan:
    """Keeps the evals and cases that the filters pick, and lets the flags win over every option."""
    evals = [chosen for spec in plan.evals if (chosen := _pick(spec, choice.filters))]
    if not evals:
        raise UsageError(_nothing_matches(plan.evals, choice.filters))
    if choice.runs:
        flag = {"runs": choice.runs}
        evals = [spec.model_copy(update={"options": spec.options.model_copy(update=flag)}) for spec in evals]
    options = resolve(RunOptions, [o.model_dump(exclude_none=True) for o in (plan.options, choice.options)])
    plan = plan.model_copy(update={"evals": evals, "filters": choice.filters, "options": options})
    if plan.attempt_count > MAX_ATTEMPTS:
        raise UsageError(
            f"{plan.attempt_count:,} attempts are planned, and a run can have {MAX_ATTEMPTS:,}; "
            "lower runs, or split the run with -k or --tag"
        )
    return plan


def _pick(spec: EvalSpec, filters: Filters) -> EvalSpec | None:
    if filters.paths and not any(is_under(spec.file, path) for path in filters.paths):
        return None
    if filters.tags and not set(filters.tags) & set(spec.options.tags):
        return None
    if not filters.keywords or _mentions(spec.name, filters.keywords):
        return spec
    cases = {name: data for name, data in spec.cases.items() if _mentions(name, filters.keywords)}
    return spec.model_copy(update={"cases": cases}) if cases else None


def _mentions(name: str, keywords: Sequence[str]) -> bool:
    return any(_folded(keyword) in _folded(name) for keyword in keywords)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _nothing_matches(evals: Sequence[EvalSpec], filters: Filters) -> str:
    typed = [*filters.paths, *(f'-k "{k}"' for k in filters.keywords), *(f"--tag {t}" for t in filters.tags)]
    names = ", ".join(f'"{spec.name}"' for spec in evals[:10]) + (", ..." if len(evals) > 10 else "")
    tags = ", ".join(sorted({tag for spec in evals for tag in spec.options.tags})) or "none"
    return f"no evals match {' '.join(typed)}. Evals: {names}. Tags: {tags}"
