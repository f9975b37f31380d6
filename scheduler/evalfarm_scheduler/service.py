"""The scheduler: serves the API, and dispatches whenever it leads."""

import asyncio
import contextlib
import ipaddress
import logging
import socket
from collections.abc import Awaitable, Callable, Iterator

import uvicorn

from evalfarm.core.ledger.link import open_link
from evalfarm.core.ledger.members import capacity
from evalfarm.core.lifecycle import Lifecycle
from evalfarm.core.settings import Settings
from evalfarm.core.store import open_store
from evalfarm.core.tasks import alongside
from evalfarm.errors import EvalfarmError, UsageError
from evalfarm_scheduler import metrics
from evalfarm_scheduler.api.app import create_app
from evalfarm_scheduler.dispatch.leader import lead_when_possible
from evalfarm_scheduler.farm import Farm

_log = logging.getLogger(__name__)

_GAUGE_SECONDS = 2
_PROJECT_GAUGE_SECONDS = 60


class _Server(uvicorn.Server):
    """uvicorn, with the scheduler's own work as its main loop."""

    def __init__(self, config: uvicorn.Config, work: Callable[[], Awaitable[None]]) -> None:
        super().__init__(config)
        self._work = work

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the host handles them

    async def main_loop(self) -> None:
        try:
            await self._work()
        except Exception:
            await self.shutdown()
            raise


async def serve(settings: Settings, lifecycle: Lifecycle) -> None:
    with _listen(settings) as listener:
        store = open_store(settings)
        await store.prepare()
        async with open_link(settings) as link:
            farm = Farm(settings, store, link)
            config = uvicorn.Config(
                create_app(farm, lifecycle),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                date_header=False,
                timeout_graceful_shutdown=3,
            )
            with contextlib.closing(farm.locks):
                await _Server(config, lambda: _work(farm, lifecycle)).serve([listener])


async def _work(farm: Farm, lifecycle: Lifecycle) -> None:
    gauges = [_update_gauges(farm)] if farm.settings.metrics_port else []
    # A read-only scheduler may be looking at another farm's store, whose runs are not its to drive.
    dispatch = [] if farm.settings.read_only else [lead_when_possible(farm)]
    try:
        async with alongside(farm.bells.run(), *dispatch, *gauges):
            lifecycle.ready.set()
            await lifecycle.stop.wait()
    finally:
        lifecycle.stop.set()  # ends the event streams


def _listen(settings: Settings) -> socket.socket:
    if settings.read_token and not settings.token:
        raise UsageError("EVALFARM_READ_TOKEN guards nothing without EVALFARM_TOKEN; set both")
    try:
        if settings.socket:
            return socket.create_server(settings.socket, family=socket.AF_UNIX)
        family, _, _, _, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[
            0
        ]
        if not settings.token and not ipaddress.ip_address(address[0]).is_loopback:
            raise UsageError(
                f"a farm on {settings.host} can be reached from other machines, and runs the code that it is "
                "sent, so it needs a token; set EVALFARM_TOKEN (`openssl rand -hex 24` makes a good one)"
            )
        listener = socket.create_server(address, family=family)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except OSError as error:
        place = settings.socket or f"{settings.host}:{settings.port}"
        raise UsageError(f"cannot listen on {place}: {error.strerror}") from None
    return listener


async def _update_gauges(farm: Farm) -> None:
    """Projects are read again when a run ends, and now and then for what `approve` and `prune` change."""
    projects_due = 0.0
    loop = asyncio.get_running_loop()
    with farm.bells.listening("ended") as run_ended:
        while True:
            try:
                for queue in ("attempts", "captures"):
                    metrics.show_queue(queue, await capacity(farm.link, queue))
                if run_ended.is_set() or loop.time() > projects_due:
                    run_ended.clear()
                    metrics.show_projects(await farm.history.summaries(None))
                    projects_due = loop.time() + _PROJECT_GAUGE_SECONDS
            except EvalfarmError as error:
                _log.warning("the gauges are out of date: %s", error)
            await asyncio.sleep(_GAUGE_SECONDS)
