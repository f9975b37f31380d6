"""A process's connection to Redis."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from redis import ReadOnlyError, RedisError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.commands.core import AsyncScript

from evalfarm.core.errors import LedgerDown
from evalfarm.core.patience import patiently
from evalfarm.core.settings import Settings
from evalfarm.errors import UsageError

_T = TypeVar("_T")

LUA = Path(__file__).with_name("lua")

TIMEOUT_SECONDS = 10
_CONNECTIONS = 16

Argument = str | bytes | int | float


class Link:
    """Every call raises `LedgerDown` when Redis cannot be used."""

    def __init__(self, redis: Redis, settings: Settings) -> None:
        self.redis = redis
        self.settings = settings
        self.prefix = f"{settings.farm_id}:"
        self.lease_ms = round(settings.lease * 1000)
        #: How often whatever holds a lease renews it.
        self.beat_seconds = min(2.0, settings.lease / 5)
        self._scripts: dict[Path, AsyncScript] = {}

    async def once(self, command: Callable[[], Awaitable[_T]]) -> _T:
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        try:
            return await command()
        except (RedisError, OSError) as error:
            if isinstance(error, ReadOnlyError):  # after a failover, the address leads to another server
                await self.redis.connection_pool.disconnect(inuse_connections=False)
            raise LedgerDown(f"Redis cannot be used: {error}") from error
        finally:
            # redis-py writes through `asyncio.wait_for`, which on Python 3.11 can swallow a cancellation.
            if task.cancelling() > cancellations:
                raise asyncio.CancelledError

    async def script_once(self, path: Path, *arguments: Argument) -> Any:
        """Runs a Lua file after the prelude, which gives it `arguments` as `args`."""
        if path not in self._scripts:
            self._scripts[path] = self.redis.register_script(
                (LUA / "prelude.lua").read_text() + path.read_text()
            )
        return await self.once(lambda: self._scripts[path](args=[self.prefix, *arguments]))

    async def script(self, path: Path, *arguments: Argument) -> Any:
        """`script_once`, waiting out an outage. The script must be safe to run twice."""
        return await patiently(lambda: self.script_once(path, *arguments), LedgerDown, self.settings.patience)


@contextlib.asynccontextmanager
async def open_link(settings: Settings) -> AsyncIterator[Link]:
    """Connects on first use."""
    try:
        pool = BlockingConnectionPool.from_url(
            settings.redis_url,
            max_connections=_CONNECTIONS,
            timeout=None,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            protocol=2,
        )
    except ValueError as error:
        raise UsageError(f"EVALFARM_REDIS_URL: {error}") from None
    async with Redis.from_pool(pool) as redis:
        yield Link(redis, settings)
