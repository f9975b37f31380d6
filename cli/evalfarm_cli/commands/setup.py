"""The commands that get a project and a machine ready."""

from typing import Annotated

from typer import Exit, Option

from evalfarm_cli.commands.flags import Server, Token


def init() -> None:
    """Write evalfarm.toml and a first eval in this folder."""
    from evalfarm_cli.starter import write_starter

    write_starter()


def doctor(
    fix: Annotated[bool, Option("--fix", help="Install what is missing.")] = False,
    server: Server = None,
    token: Token = None,
) -> None:
    """Check what this machine needs, or with --server the farm."""
    from evalfarm_cli.doctor.report import examine_farm, examine_machine

    raise Exit(examine_farm(server, token) if server else examine_machine(fix))
