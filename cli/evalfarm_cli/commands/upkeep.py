"""The commands that change what a farm holds."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from evalfarm_cli import exits
from evalfarm_cli.commands.flags import ProjectName, Run, Server, Token

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


def approve(
    run: Run,
    keyword: Annotated[
        str | None,
        Option(
            "-k", metavar="TEXT", help="Only shots whose eval, agent, environment, case or name has this."
        ),
    ] = None,
    attempt: Annotated[str | None, Option(metavar="ID", help="Only this attempt's shots.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Only the shots of this name.")] = None,
    as_reference: Annotated[
        bool,
        Option(
            "--as-reference", help="Accept the run, regressions and all, as `previous`. Approves no shot."
        ),
    ] = False,
    project: ProjectName = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """Make a run's screenshots the baselines. A shot left out exits with 1."""
    from evalfarm_cli.target import consult

    async def promote(client: "Client") -> bool:
        from evalfarm.core.api import Approval
        from evalfarm_cli.output.screen import show
        from evalfarm_cli.output.upkeep import approval_lines

        approval = Approval(keyword=keyword, attempt=attempt, name=name, as_reference=as_reference)
        approved = await client.approve(run, approval)
        show(approval_lines(approved, as_reference))
        return bool(approved.skipped)

    raise Exit(exits.FAILED if consult(server, token, project, promote, changes=True) else exits.PASSED)


def push(server: Server = None, token: Token = None) -> None:
    """Store this project on the farm, for `run --project NAME`."""
    from evalfarm_cli.target import open_target

    with open_target(server, token) as target:
        from evalfarm.core.api import PushedProject
        from evalfarm_cli.output.screen import show
        from evalfarm_cli.output.upkeep import push_lines
        from evalfarm_cli.project.config import read_project
        from evalfarm_cli.project.planning import check_out
        from evalfarm_cli.project.selection import Choice

        project = read_project(target.root)
        with check_out(project) as checkout:
            plans = [checkout.plan(Choice(profile)) for profile in (None, *project.config.profiles)]
            pushed = PushedProject(name=project.name, plans=plans)

            async def send(client: "Client") -> None:
                await client.upload(checkout.bundle)
                await client.push(pushed)
                where = "this project's own history" if target.farm else f"the farm at {client.address.url}"
                show(push_lines(pushed, checkout.bundle.size, where))

            target.work(send, project.name, changes=True)


def prune(
    older_than: Annotated[str, Option(metavar="DURATION", help="Such as 30d.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would go, and remove nothing.")] = False,
    every_project: Annotated[
        bool, Option("--all", help="Every project's runs, not just this one's.")
    ] = False,
    project: ProjectName = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """Remove this project's old runs, and unused bundles.

    Runs in progress, the runs that `previous` names, baselines and pushed projects stay.
    """
    from evalfarm.durations import to_seconds
    from evalfarm.errors import UsageError
    from evalfarm_cli.target import consult

    seconds = to_seconds(older_than)
    if seconds and not older_than.strip()[-1].isalpha():
        raise UsageError(f"--older-than needs a unit, as in {older_than}d: a bare number would be seconds")

    async def remove(client: "Client") -> None:
        from evalfarm.core.api import Pruning
        from evalfarm_cli.output.screen import show
        from evalfarm_cli.output.upkeep import pruning_lines

        # A project's own history is all its own, under whatever names it has had.
        whole = every_project or (not server and not project)
        pruning = Pruning(older_than=seconds, project=None if whole else client.project, dry_run=dry_run)
        show(pruning_lines(pruning, await client.prune(pruning)))

    consult(server, token, project, remove, changes=True)
