"""The studio's routes. They only read: its buttons call the API, which `Access` guards like these."""

from fastapi import FastAPI

from evalfarm_scheduler.studio.pages import assets, attempt, compare, entrance, review, run, runs, trend
from evalfarm_scheduler.studio.pages.problems import show_problems_as_pages
from evalfarm_scheduler.studio.thumbnails import Thumbnails


def add_pages(app: FastAPI) -> None:
    app.state.thumbnails = Thumbnails()
    for page in (assets, entrance, runs, run, attempt, compare, review, trend):
        app.include_router(page.router, include_in_schema=False)
    show_problems_as_pages(app)
