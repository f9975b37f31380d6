"""The studio, and the reports that share its templates.

`views` decide what is shown, `pages` serve it, and `reports` write it to disk. A client imports `reports`,
so only `pages` may import the web framework.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI


def install(app: "FastAPI") -> None:
    from evalfarm_scheduler.studio.pages import add_pages

    add_pages(app)
