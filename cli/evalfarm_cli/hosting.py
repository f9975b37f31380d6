"""Runs services in this process until it is told to stop."""

import asyncio
import contextlib
import importlib
import logging
import os
import resource
import signal
from collections.abc import Callable, Sequence

from evalfarm.core.lifecycle import Lifecycle
from evalfarm.core.settings import Settings
from evalfarm.core.tasks import alongside, first_of
from evalfarm_cli.collector import collect_often

#: In the order that they stop: a draining worker still needs the other two.
MODULES = {
    "worker": "evalfarm_worker.service",
    "capture-node": "evalfarm_capture.service",
    "scheduler": "evalfarm_scheduler.service",
}


def host(settings: Settings, services: Sequence[str], on_ready: Callable[[], None] = lambda: None) -> None:
    """Returns after SIGTERM or SIGINT, once the services have drained. A second signal ends the process."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for package in ("evalfarm", *(module.partition(".")[0] for module in MODULES.values())):
        logging.getLogger(package).setLevel(logging.WARNING if settings.private else logging.INFO)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):  # macOS reports no limit, and refuses that
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(_host(settings, [name for name in MODULES if name in services], on_ready))


async def _host(settings: Settings, names: Sequence[str], on_ready: Callable[[], None]) -> None:
    signalled = asyncio.Event()

    def on_signal(number: int) -> None:
        if signalled.is_set():
            os._exit(128 + number)
        signalled.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, on_signal, number)

    lifecycles = [Lifecycle() for _ in names]

    async def announce() -> None:
        for lifecycle in lifecycles:
            await lifecycle.ready.wait()
        if "scheduler" not in names:
            collect_often()
        on_ready()

    async with contextlib.AsyncExitStack() as stack:
        if settings.metrics_port:
            from evalfarm.core.monitoring import monitoring

            await stack.enter_async_context(monitoring(settings.host, settings.metrics_port, lifecycles))
        await stack.enter_async_context(alongside(announce()))
        stopped = [asyncio.Event() for _ in names]

        async def run(name: str, lifecycle: Lifecycle, done: asyncio.Event) -> None:
            await first_of(
                importlib.import_module(MODULES[name]).serve(settings, lifecycle), abort(lifecycle)
            )
            done.set()

        async def abort(lifecycle: Lifecycle) -> None:
            """A service that is still waiting for Redis or the store has nothing to drain."""
            await lifecycle.stop.wait()
            if lifecycle.ready.is_set():
                await asyncio.Future()

        async with alongside(*map(run, names, lifecycles, stopped)):
            await signalled.wait()
            for lifecycle, done in zip(lifecycles, stopped, strict=True):
                lifecycle.stop.set()
                await done.wait()
