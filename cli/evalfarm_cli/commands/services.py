"""The commands that are a farm, or one service of it."""

import os
from typing import Annotated

from typer import Option

Host = Annotated[str | None, Option(metavar="ADDRESS", help="Default: 127.0.0.1. Any other needs a token.")]
Port = Annotated[int | None, Option(min=1, max=65535, metavar="N", help="Default: 8750.")]
Token = Annotated[
    str | None,
    Option(
        "--token",
        metavar="TEXT",
        help="What clients must send. Prefer EVALFARM_TOKEN: a flag shows in the process list.",
    ),
]
NoUi = Annotated[bool, Option("--no-ui", help="Serve the API without the studio.")]
ReadOnly = Annotated[bool, Option("--read-only", help="Refuse every change.")]


def serve(
    host: Host = None,
    port: Port = None,
    token: Token = None,
    no_ui: NoUi = False,
    read_only: ReadOnly = False,
) -> None:
    """Run a whole farm on this machine.

    It starts a Redis of its own unless EVALFARM_REDIS_URL names one, and keeps history in this
    project's .evalfarm/ unless EVALFARM_STORE names another place.
    """
    from evalfarm_cli.serving import serve_all

    serve_all(_overrides(host, port, token, no_ui, read_only))


def scheduler(
    host: Host = None,
    port: Port = None,
    token: Token = None,
    no_ui: NoUi = False,
    read_only: ReadOnly = False,
) -> None:
    """Run a farm's scheduler, with its API and studio."""
    _host("scheduler", _overrides(host, port, token, no_ui, read_only))


def worker() -> None:
    """Run one of a farm's workers."""
    _host("worker", {})


def capture_node() -> None:
    """Run one of a farm's capture nodes."""
    _host("capture-node", {})


def _host(service: str, overrides: dict[str, object]) -> None:
    from evalfarm.core.settings import Settings
    from evalfarm_cli.hosting import host

    host(Settings.read(os.environ, **overrides), [service])


def _overrides(
    host: str | None, port: int | None, token: str | None, no_ui: bool, read_only: bool
) -> dict[str, object]:
    flags = {
        "host": host,
        "port": port,
        "token": token or None,
        "ui": False if no_ui else None,
        "read_only": read_only or None,
    }
    return {name: value for name, value in flags.items() if value is not None}
