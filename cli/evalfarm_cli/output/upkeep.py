"""What `approve`, `push` and `prune` did."""

import shlex
from collections.abc import Iterator

from rich.text import Text

from evalfarm.core.api import Approved, Pruned, Pruning, PushedProject
from evalfarm.core.text import one_line
from evalfarm.core.wording import counted
from evalfarm_cli.output.figures import size
from evalfarm_cli.output.screen import styled

_LONGEST_LINE = 2000


def approval_lines(approved: Approved, as_reference: bool) -> Iterator[Text]:
    for line in approved.promoted:
        yield Text.assemble(("approved  ", "green"), one_line(line, _LONGEST_LINE))
    for line in approved.skipped:
        yield Text.assemble(("left out  ", "yellow"), one_line(line, _LONGEST_LINE))
    if as_reference:
        yield styled("The run is accepted as a reference for --against previous.")
    else:
        yield styled(
            f"{counted(len(approved.promoted), 'baseline')} set, {approved.unchanged:,} already matched."
        )


def push_lines(pushed: PushedProject, bundle_size: int, where: str) -> Iterator[Text]:
    evals = counted(len(pushed.plans[0].evals), "eval")
    profiles = ", ".join(plan.profile for plan in pushed.plans if plan.profile) or "none"
    yield styled(f'Pushed "{pushed.name}" to {where}: {evals}, {size(bundle_size)}. Profiles: {profiles}.')
    yield styled(f"To run that copy: evalfarm run --project {shlex.quote(pushed.name)}", "dim")


def pruning_lines(pruning: Pruning, pruned: Pruned) -> Iterator[Text]:
    verb = "Would remove" if pruning.dry_run else "Removed"
    for run in pruned.runs:
        yield styled(f"{verb} run {run}", "dim")
    for run, reason in pruned.spared.items():
        yield styled(f"Kept run {run}: {reason}", "dim")
    scope = f'"{pruning.project}"' if pruning.project else "all projects"
    yield styled(
        f"{verb} {counted(len(pruned.runs), 'run')} of {scope}, {counted(pruned.bundles, 'bundle')} "
        f"and {counted(pruned.strays, 'stray file')}: {size(pruned.bytes)}."
    )
