"""The port that Prometheus and Kubernetes' probes use."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from evalfarm.core.lifecycle import Lifecycle
from evalfarm.errors import UsageError


@contextlib.asynccontextmanager
async def monitoring(host: str, port: int, lifecycles: Sequence[Lifecycle]) -> AsyncIterator[None]:
    """Serves on the services' own event loop, so that `/healthz` goes quiet when they are stuck."""

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="alive\n")

    async def ready(_: web.Request) -> web.Response:
        if all(each.ready.is_set() and not each.stop.is_set() for each in lifecycles):
            return web.Response(text="ready\n")
        return web.Response(text="starting or stopping\n", status=503)

    app = web.Application()
    app.add_routes([web.get("/metrics", metrics), web.get("/healthz", alive), web.get("/readyz", ready)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UsageError(f"EVALFARM_METRICS_PORT: {error.strerror}") from None
        yield
    finally:
        await runner.cleanup()
