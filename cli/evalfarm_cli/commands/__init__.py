"""The commands. Each imports what it needs only when it runs, so that `--help` is quick."""

from typing import Annotated

from typer import Exit, Option, Typer

from evalfarm_cli.commands import history, run, services, setup, upkeep, watching

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        import evalfarm

        print(f"evalfarm {evalfarm.__version__}")
        raise Exit


@app.callback()
def evalfarm(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Run evals of coding agents, and see the apps that they build."""


for _command in (
    setup.init,
    run.run,
    watching.attach,
    watching.cancel,
    history.runs,
    history.show,
    history.compare,
    history.studio,
    upkeep.approve,
    upkeep.push,
    upkeep.prune,
    setup.doctor,
    services.serve,
    services.scheduler,
    services.worker,
    services.capture_node,
):
    app.command()(_command)
