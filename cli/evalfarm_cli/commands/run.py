"""`evalfarm run`."""

import math
from typing import Annotated

from typer import Argument, Exit, Option

from evalfarm_cli.commands.flags import Json, Out, Server, Token


def run(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Eval files or folders. Default: evals/")
    ] = None,
    keywords: Annotated[
        list[str] | None,
        Option("-k", metavar="TEXT", help="Only evals or cases whose name contains this. Repeatable."),
    ] = None,
    tags: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help="Only evals with this tag. Repeatable.")
    ] = None,
    runs: Annotated[int | None, Option(min=1, metavar="N", help="Attempts per cell.")] = None,
    profile: Annotated[str | None, Option(metavar="NAME", help="A profile of evalfarm.toml.")] = None,
    concurrency: Annotated[int | None, Option(min=1, metavar="N", help="The most attempts at once.")] = None,
    max_cost: Annotated[
        float | None, Option(metavar="DOLLARS", help="Start no attempt once this is spent.")
    ] = None,
    max_tokens: Annotated[int | None, Option(min=1, metavar="N", help="The same, in tokens.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check and list what would run, and run nothing.")
    ] = False,
    as_json: Json = False,
    out: Out = None,
    against: Annotated[
        str | None,
        Option(metavar="RUN", help="Fail on a regression since a run, `previous` or `previous:PROFILE`."),
    ] = None,
    resume: Annotated[
        str | None, Option(metavar="RUN", help="Redo a run's errors and unfinished attempts.")
    ] = None,
    detach: Annotated[bool, Option("--detach", help="Start the run on the farm, and return.")] = False,
    project: Annotated[
        str | None, Option(metavar="NAME", help="Run the copy that was pushed to the farm.")
    ] = None,
    server: Server = None,
    token: Token = None,
) -> None:
    """Run evals.

    Exits with 0 if the run passed, 1 if it failed or regressed, 2 for a mistake in the command or the
    project, 3 for errors, a spent budget or a farm that cannot be used, and 130 if it was interrupted.
    """
    from evalfarm.errors import UsageError
    from evalfarm_cli.private.farm import ALL_SERVICES
    from evalfarm_cli.target import open_target

    fixed = {
        "PATH": paths,
        "-k": keywords,
        "--tag": tags,
        "--runs": runs,
        "--profile": profile,
        "--against": against,
    }
    if resume is not None and (
        clash := [flag for flag, value in {**fixed, "--dry-run": dry_run}.items() if value]
    ):
        raise UsageError(
            f"--resume keeps the run's own evals and options, so it cannot take {', '.join(clash)}"
        )
    if detach and not server:
        raise UsageError(
            "--detach needs a farm that outlives this command: start `evalfarm serve`, and pass --server"
        )
    if detach and out:
        raise UsageError("--detach leaves before there are results; pass --out to `evalfarm attach` instead")
    if max_cost is not None and not 0 < max_cost < math.inf:
        raise UsageError("--max-cost takes a number of dollars above 0")
    for flag, value in {"--against": against, "--resume": resume, "--project": project}.items():
        if value is not None and not value.strip():
            raise UsageError(f"{flag} was given an empty value")

    # A dry run asks a farm only for a pushed project.
    services = (("scheduler",) if project else ()) if dry_run else ALL_SERVICES
    with open_target(server, token, services) as target:
        from evalfarm.core.options import RunOptions
        from evalfarm.core.plan import Filters
        from evalfarm_cli.delivery import Delivery
        from evalfarm_cli.launch import Launch
        from evalfarm_cli.project.selection import Choice

        filters = Filters(keywords=sorted(set(keywords or ())), tags=sorted(set(tags or ())))
        options = RunOptions(concurrency=concurrency, max_cost=max_cost, max_tokens=max_tokens)
        delivery = Delivery(as_json, None if dry_run else out)
        launch = Launch(target, delivery, Choice(profile, filters, runs, options), against, dry_run, detach)
        if resume:
            raise Exit(launch.resume(resume, project))
        raise Exit(launch.from_farm(project, paths or ()) if project else launch.from_checkout(paths or ()))
