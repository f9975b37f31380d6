"""What `doctor` prints, and its exit code."""

import os
import shlex
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from evalfarm.core.api import Capacity
from evalfarm.core.settings import Settings
from evalfarm_cli import exits
from evalfarm_cli.doctor.findings import Finding, examine
from evalfarm_cli.doctor.packages import install_commands
from evalfarm_cli.doctor.repair import repair
from evalfarm_cli.output.screen import say, show, styled
from evalfarm_cli.private.sandboxes import require_local_sandboxes, steps_to_a_farm
from evalfarm_cli.target import open_target

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


def examine_machine(fix: bool) -> int:
    if sys.platform != "linux":
        require_local_sandboxes()
    settings = Settings.read(os.environ)
    problems, tried = _print(examine(settings)), set[str]()
    # Fonts can be examined only once there is a browser, so one repair can reveal another.
    while fix and (needs := [need for need in _needs(problems) if need not in tried]):
        tried.update(needs)
        repair(needs)
        say()
        problems = _print(examine(settings))
    if not problems:
        say("\nThis machine can run evals.")
        return exits.PASSED
    if not fix and (commands := install_commands(_needs(problems))):
        say(f"\n`evalfarm doctor --fix` installs what is missing. By hand: {shlex.join(commands[-1])}")
    if any(problem.subject == "sandboxes" and not problem.needs for problem in problems):
        say(f"\n{steps_to_a_farm()}")
    return exits.TROUBLE


def examine_farm(server: str, token: str | None) -> int:
    async def ask(client: "Client") -> list[Finding]:
        health = client.health
        access = "" if health.can_write else ", read-only"
        return [
            Finding(
                "farm", True, f"{health.farm} at {client.address.url}, evalfarm {health.version}{access}"
            ),
            _members("workers", health.workers),
            _members("capture nodes", health.capture_nodes),
        ]

    with open_target(server, token) as target:
        return exits.TROUBLE if _print(target.work(ask, "", changes=False)) else exits.PASSED


def _members(subject: str, capacity: Capacity | None) -> Finding:
    if capacity is None:
        return Finding(subject, False, "unknown: the farm cannot reach its Redis")
    if not capacity.count:
        return Finding(subject, False, "none has joined; runs that need one will wait")
    load = f"{capacity.busy} of {capacity.slots} slots busy, {capacity.queued} queued"
    return Finding(subject, True, f"{capacity.count}; {load}")


def _needs(problems: Iterable[Finding]) -> list[str]:
    return [need for problem in problems for need in problem.needs]


def _print(findings: Iterable[Finding]) -> list[Finding]:
    """Gives those that are problems."""
    problems = []
    for finding in findings:
        mark = ("ok       ", "green") if finding.is_well else ("problem  ", "red")
        show([Text.assemble(mark, styled(f"{finding.subject}: {finding.text}"))])
        if not finding.is_well:
            problems.append(finding)
    return problems
