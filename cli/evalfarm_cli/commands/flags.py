"""Arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Server = Annotated[
    str | None,
    Option(metavar="URL", envvar="EVALFARM_SERVER", help="The farm to use, in place of one on this machine."),
]
Token = Annotated[
    str | None,
    Option(
        "--token",
        metavar="TEXT",
        envvar="EVALFARM_TOKEN",
        help="The farm's token. Prefer the variable: a flag shows in the process list.",
    ),
]
Run = Annotated[str, Argument(metavar="RUN", help="An id, a unique prefix of one, or `latest`.")]
ProjectName = Annotated[
    str | None, Option("--project", metavar="NAME", help="A project other than this folder's.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, alone, on standard output.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write run.json, junit.xml, summary.md, report.html and the kept files."),
]
