"""Sandboxes: a fresh, isolated place with a guest in it, for each try."""

from contextlib import AbstractAsyncContextManager

from evalfarm.core.routes import Routes
from evalfarm.core.settings import Settings
from evalfarm_worker.sandboxes.sandbox import Sandbox, Sandboxes, SandboxRequest

__all__ = ["Sandbox", "SandboxRequest", "Sandboxes", "local_sandbox_problem", "open_sandboxes"]


def open_sandboxes(settings: Settings, routes: Routes) -> AbstractAsyncContextManager[Sandboxes]:
    if settings.sandbox == "kubernetes":
        from evalfarm_worker.sandboxes.kubernetes.sandboxes import open_pods

        return open_pods(settings, routes)
    from evalfarm_worker.sandboxes.local.sandboxes import open_local

    return open_local(settings, routes)


def local_sandbox_problem() -> str | None:
    """Why local sandboxes cannot run on this machine, and what to do about it."""
    from evalfarm_worker.sandboxes.local.checkup import problem

    return problem()
