"""The commands for a run that is going."""

from typing import TYPE_CHECKING

from typer import Exit

from evalfarm_cli.commands.flags import Json, Out, ProjectName, Run, Server, Token

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


def attach(
    run: Run,
    as_json: Json = False,
    out: Out = None,
    project: ProjectName = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """Follow a run to its end, and exit as `run` would.

    Ctrl-C only stops watching.
    """
    from evalfarm_cli.target import consult

    async def watch(client: "Client") -> int:
        from evalfarm.core.tasks import first_of
        from evalfarm_cli import exits
        from evalfarm_cli.delivery import Delivery
        from evalfarm_cli.following import follow
        from evalfarm_cli.hooks import hook_for
        from evalfarm_cli.interrupts import interrupts
        from evalfarm_cli.output.screen import warn
        from evalfarm_cli.project.config import read_project
        from evalfarm_cli.project.root import find_root

        delivery = Delivery(as_json, out)
        record = await client.record(run)
        hook = None if project else hook_for(read_project(find_root()), record)
        parting = f"run {record.id} goes on; `evalfarm cancel {record.id}` stops it"
        with interrupts(parting) as interrupted:
            ended = await first_of(follow(client, record), interrupted.wait())
        if isinstance(ended, bool):
            warn(parting)
            return exits.INTERRUPTED
        return await delivery.deliver(client, ended, hook)

    raise Exit(consult(server, token, project, watch))


def cancel(run: Run, project: ProjectName = None, server: Server = None, token: Token = None) -> None:
    """Stop a run, keeping the attempts that have finished."""
    from evalfarm_cli.target import consult

    async def stop(client: "Client") -> None:
        from evalfarm_cli.following import cancel_and_confirm

        await cancel_and_confirm(client, run)

    consult(server, token, project, stop, changes=True)
