"""Starts and ends sandbox pods."""

import asyncio
import contextlib
import functools
import logging
import random
import secrets
from collections.abc import AsyncIterator, Callable
from types import NoneType

from evalfarm.core.cluster import Cluster, ClusterDown, ClusterRefused, Pod, labels
from evalfarm.core.errors import LimitExceeded, SandboxLost, SandboxRefused
from evalfarm.core.patience import patiently
from evalfarm.core.routes import Route, Routes
from evalfarm.core.settings import Settings
from evalfarm.core.tasks import alongside
from evalfarm.durations import describe
from evalfarm.errors import EvalfarmError
from evalfarm_worker.sandboxes.kubernetes.manifest import manifest, resources
from evalfarm_worker.sandboxes.kubernetes.status import Status
from evalfarm_worker.sandboxes.kubernetes.watch import Watch, Watched
from evalfarm_worker.sandboxes.sandbox import Sandbox, Sandboxes, SandboxRequest, Tokens, attach

_log = logging.getLogger(__name__)

#: Kubernetes refuses a pod over its quota with the same code and reason as one that it will never take.
_OVER_QUOTA = ("exceeded quota", "status unknown for quota")
_ROOM_SECONDS = 2
#: After this long, deleting a pod is left to the scheduler's reconciler.
_DELETE_SECONDS = 10


class Pods(Sandboxes):
    def __init__(self, settings: Settings, routes: Routes, cluster: Cluster) -> None:
        self._settings = settings
        self._routes = routes
        self._cluster = cluster
        self._worker = secrets.token_hex(8)
        self.watch = Watch(cluster, {labels.WORKER: self._worker})

    @contextlib.asynccontextmanager
    async def start(self, request: SandboxRequest) -> AsyncIterator[Sandbox]:
        on_wait = _once_per_reason(request.on_wait)
        while True:
            tokens = Tokens()
            # Amazon's network plugin gives one policy to all pods whose names differ only in the last part.
            name = f"{self._settings.farm_id}-sandbox-{request.environment.network}-{secrets.token_hex(6)}"
            pod = manifest(name, request, self._settings, self._worker, tokens.guest_options)
            async with self._made(pod, on_wait) as watched, contextlib.AsyncExitStack() as stack:
                try:
                    address = await self._started(watched, request, on_wait)
                    if address:
                        sandbox = await stack.enter_async_context(
                            self._attached(watched, address, request, tokens)
                        )
                except LimitExceeded as error:
                    raise SandboxRefused(f"before it had started, {error}") from None
                if address:
                    yield sandbox
                    return
            await _pause()

    @contextlib.asynccontextmanager
    async def _made(self, pod: Pod, on_wait: Callable[[str], None]) -> AsyncIterator[Watched]:
        with self.watch.watching(pod) as watched:
            try:
                await self._create(pod, on_wait)
                watched.made = True
                yield watched
            finally:
                await self._delete(pod["metadata"]["name"])

    async def _create(self, pod: Pod, on_wait: Callable[[str], None]) -> None:
        while True:
            try:
                return await patiently(
                    lambda: self._cluster.create(pod), ClusterDown, self._settings.patience
                )
            except ClusterRefused as error:
                if not any(words in error.message for words in _OVER_QUOTA):
                    raise
                on_wait(f"the namespace is full: {error.message.partition('forbidden: ')[2]}")
            await _pause()

    async def _started(
        self, watched: Watched, request: SandboxRequest, on_wait: Callable[[str], None]
    ) -> str:
        """The address of the running pod, or nothing if it has to be made again."""

        def placed(status: Status) -> bool | None:
            if reason := status.lacks_room:
                on_wait(reason)
            return True if status.has_node or status.downfall else None

        def running(status: Status) -> str | None:
            if status.turned_away:
                on_wait(str(status.lacks_room))
                return ""
            if downfall := status.downfall:
                raise downfall
            return status.address

        await watched.until(placed)
        watched.status.check_limits(resources(request.environment, self._settings)["limits"])
        try:
            async with asyncio.timeout(limit := self._settings.sandbox_start_timeout):
                return await watched.until(running)
        except TimeoutError:
            raise SandboxLost(
                f"the sandbox's pod did not start within EVALFARM_SANDBOX_START_TIMEOUT ({describe(limit)}); "
                f"its state was: {watched.status.progress}"
            ) from None

    @contextlib.asynccontextmanager
    async def _attached(
        self, watched: Watched, address: str, request: SandboxRequest, tokens: Tokens
    ) -> AsyncIterator[Sandbox]:
        kind = self._settings.route
        memory = resources(request.environment, self._settings)["limits"].get("memory")
        async with attach(
            self._routes,
            Route(kind=kind, target=address if kind == "direct" else watched.status.pod["metadata"]["name"]),
            tokens,
            patience=self._settings.patience,
            on_outage=request.on_outage,
            downfall=lambda: watched.until(lambda status: status.downfall),
            memory_limit=str(memory) if memory else None,
        ) as sandbox:
            try:
                yield sandbox
            finally:
                # The kubelet would give the guest, which heeds no signal, two more seconds of the node.
                with contextlib.suppress(EvalfarmError, TimeoutError):
                    async with asyncio.timeout(0.5):
                        await sandbox.guest.ask(NoneType, "exit")

    async def _delete(self, name: str) -> None:
        try:
            async with asyncio.timeout(_DELETE_SECONDS):
                await patiently(functools.partial(self._cluster.delete, name), ClusterDown, _DELETE_SECONDS)
        except (ClusterDown, ClusterRefused, TimeoutError) as error:
            _log.warning("the pod %s could not be deleted: %r", name, error)


@contextlib.asynccontextmanager
async def open_pods(settings: Settings, routes: Routes) -> AsyncIterator[Sandboxes]:
    cluster = await routes.cluster()
    pods = Pods(settings, routes, cluster)
    # A worker that may not see its pods would wait for them for ever, so it does not start.
    await patiently(cluster.sandboxes, ClusterDown, settings.patience)
    async with alongside(pods.watch.run()):
        yield pods


def _once_per_reason(on_wait: Callable[[str], None]) -> Callable[[str], None]:
    """The figures in a reason change with every pod that comes or goes, so only its kind counts."""
    told: set[str] = set()

    def tell(reason: str) -> None:
        if (kind := reason.partition(":")[0]) not in told:
            told.add(kind)
            on_wait(f"waiting for a sandbox, since {reason}")

    return tell


async def _pause() -> None:
    await asyncio.sleep(_ROOM_SECONDS * random.uniform(0.5, 1.5))
