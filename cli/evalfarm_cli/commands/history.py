"""The commands that read history."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from evalfarm_cli import exits
from evalfarm_cli.commands.flags import Json, Out, ProjectName, Run, Server, Token

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


def runs(
    every_project: Annotated[bool, Option("--all", help="Every project's runs.")] = False,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many to list.")] = 20,
    as_json: Json = False,
    project: ProjectName = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """List this project's runs, newest first."""
    from evalfarm_cli.target import consult

    async def list_runs(client: "Client") -> None:
        from evalfarm_cli.output import screen
        from evalfarm_cli.output.listings import run_table

        listed = await client.runs(None if every_project else client.project, limit)
        if as_json:
            screen.print_json(listed, screen.reserve_stdout())
        elif listed.runs:
            screen.show(run_table(listed, with_project=every_project))
        else:
            screen.say(
                "No runs yet."
                if every_project
                else f'No runs of "{client.project}"; --all lists every project\'s.'
            )

    consult(server, token, project, list_runs)


def show(
    run: Run,
    as_json: Json = False,
    out: Out = None,
    project: ProjectName = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """Show a run's summary again, or write its reports."""
    from evalfarm_cli.target import consult

    async def show_run(client: "Client") -> None:
        from evalfarm_cli.delivery import Delivery
        from evalfarm_cli.output import screen
        from evalfarm_cli.output.listings import heading

        record = await client.record(run)
        delivery = Delivery(as_json, out)
        screen.show([heading(record)])
        await delivery.deliver(client, record)

    consult(server, token, project, show_run)


def compare(
    before: Annotated[str, Argument(metavar="BEFORE", help="The earlier run, or `previous`.")],
    after: Annotated[str, Argument(metavar="AFTER", help="The later run.")],
    as_json: Json = False,
    project: ProjectName = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """Say what changed between two runs. A regression exits with 1."""
    from evalfarm_cli.target import consult

    async def compare_runs(client: "Client") -> bool:
        from evalfarm_cli.output import screen
        from evalfarm_cli.output.changes import changes

        regressions = await client.compare(before, after)
        if as_json:
            screen.print_json(regressions, screen.reserve_stdout())
        else:
            screen.show(changes(regressions))
        return regressions.regressed

    raise Exit(exits.FAILED if consult(server, token, project, compare_runs) else exits.PASSED)


def studio(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Default: a free one.")] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address.")] = False,
    server: Server = None,
) -> None:
    """Open this project's history in a browser."""
    from evalfarm_cli.studio import open_studio

    open_studio(server, port, opens=not no_open)
