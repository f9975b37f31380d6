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
        from evalfarm_cli.attachment import attach_to
        from evalfarm_cli.delivery import Delivery

        return await attach_to(client, run, Delivery(as_json, out), with_hook=not project)

    raise Exit(consult(server, token, project, watch))


def cancel(run: Run, project: ProjectName = None, server: Server = None, token: Token = None) -> None:
    """Stop a run, keeping the attempts that have finished."""
    from evalfarm_cli.target import consult

    async def stop(client: "Client") -> None:
        from evalfarm_cli.following import cancel_and_confirm

        await cancel_and_confirm(client, run)

    consult(server, token, project, stop, changes=True)
