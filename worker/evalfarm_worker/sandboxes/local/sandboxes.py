"""Starts and ends local sandboxes."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from pathlib import Path

from evalfarm.core.errors import SandboxLost, SandboxRefused
from evalfarm.core.plan import EnvironmentSpec
from evalfarm.core.routes import Route, Routes
from evalfarm.core.settings import Settings
from evalfarm.core.tasks import alongside
from evalfarm_worker.sandboxes.local.bubblewrap import namespaces
from evalfarm_worker.sandboxes.local.checkup import find_program, problem
from evalfarm_worker.sandboxes.local.folder import remove_abandoned, sandbox_folder
from evalfarm_worker.sandboxes.local.network import way_out
from evalfarm_worker.sandboxes.local.view import View, survey
from evalfarm_worker.sandboxes.sandbox import Sandbox, Sandboxes, SandboxRequest, Tokens, attach


class LocalSandboxes(Sandboxes):
    def __init__(self, settings: Settings, routes: Routes, view: View) -> None:
        self._settings = settings
        self._routes = routes
        self._view = view

    def notes(self, environment: EnvironmentSpec) -> list[str]:
        ignored = ", ".join(key for key in ("image", "cpu", "memory", "user") if getattr(environment, key))
        if not ignored:
            return []
        return [
            f'environment "{environment.name}" sets {ignored}, which local sandboxes ignore: '
            "they use this machine's programs, with no limits"
        ]

    @contextlib.asynccontextmanager
    async def start(self, request: SandboxRequest) -> AsyncIterator[Sandbox]:
        async with contextlib.AsyncExitStack() as stack:
            try:
                sandbox = await self._start(request, stack)
            except (SandboxLost, OSError) as error:
                if lasting := await asyncio.to_thread(problem, network=False):
                    raise SandboxRefused(lasting) from None
                raise SandboxLost(f"a local sandbox could not start: {error}") from None
            yield sandbox

    async def _start(self, request: SandboxRequest, stack: contextlib.AsyncExitStack) -> Sandbox:
        enter = stack.enter_async_context
        tokens = Tokens()
        route = Route(kind="socket", target=f"evalfarm-{secrets.token_hex(16)}")
        folder = await enter(sandbox_folder())
        inside = await enter(
            namespaces(find_program("bwrap"), self._view, folder, route.target, tokens.guest_options)
        )
        sandbox = await enter(
            attach(
                self._routes,
                route,
                tokens,
                patience=self._settings.patience,
                on_outage=request.on_outage,
                downfall=inside.downfall,
            )
        )
        if request.environment.network == "internet":
            await enter(way_out(find_program("slirp4netns"), inside.pid))
        return sandbox


@contextlib.asynccontextmanager
async def open_local(settings: Settings, routes: Routes) -> AsyncIterator[Sandboxes]:
    private = [Path.cwd()]
    if "://" not in settings.store:
        store = Path(settings.store).resolve()
        private += [store.parent if settings.private else store]
    async with alongside(remove_abandoned()):
        yield LocalSandboxes(settings, routes, survey(settings.environ, private))
