"""The scheduler's web application."""

import warnings
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic.warnings import UnsupportedFieldAttributeWarning

import evalfarm
from evalfarm.core.api import Problem
from evalfarm.core.lifecycle import Lifecycle
from evalfarm.errors import EvalfarmError
from evalfarm_scheduler.api import bundles, events, health, history, runs
from evalfarm_scheduler.api.access import Access
from evalfarm_scheduler.api.problems import explain, explain_invalid
from evalfarm_scheduler.api.sizes import SizeLimit
from evalfarm_scheduler.farm import Farm


def create_app(farm: Farm, lifecycle: Lifecycle) -> FastAPI:
    problem: dict[str, Any] = {"model": Problem, "description": "What went wrong, and what to do about it."}
    app = FastAPI(
        title="evalfarm",
        version=evalfarm.__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load from a CDN
        redoc_url=None,
        exception_handlers={EvalfarmError: explain, RequestValidationError: explain_invalid},
    )
    # FastAPI passes a body's name to pydantic in a way that it warns of, for models that are built lazily.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app.state.farm = farm
    app.state.lifecycle = lifecycle
    routers: list[APIRouter] = [health.router, bundles.router, runs.router, events.router, history.router]
    for router in routers:
        # `Access` does the checking; the dependency only puts the scheme in the OpenAPI description.
        app.include_router(
            router,
            dependencies=[Depends(HTTPBearer(auto_error=False))],
            responses={"4XX": problem, "5XX": problem},
        )
    if farm.settings.ui:
        from evalfarm_scheduler import studio  # Jinja2 and Pillow are slow to import

        studio.install(app)
    app.add_middleware(SizeLimit)
    app.add_middleware(Access, settings=farm.settings)
    return app
