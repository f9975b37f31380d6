"""What every kind of sandbox has in common."""

import asyncio
import contextlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, NoReturn

from evalfarm.core.errors import LimitExceeded, SandboxLost
from evalfarm.core.plan import EnvironmentSpec
from evalfarm.core.routes import RelayAddress, Route, Routes
from evalfarm.core.tasks import alongside
from evalfarm.errors import EvalfarmError
from evalfarm_guest import wire
from evalfarm_worker.sandboxes.guest import Guest, OperationFailed, Outage

_MEMORY_CHECK_SECONDS = 2


@dataclass(frozen=True)
class SandboxRequest:
    try_id: str
    run_id: str
    environment: EnvironmentSpec
    #: Told why the sandbox has to wait for its start, whenever the reason changes.
    on_wait: Callable[[str], None] = lambda reason: None
    #: Entered for as long as the route is down.
    on_outage: Outage = contextlib.nullcontext


@dataclass(frozen=True, repr=False)
class Tokens:
    control: str = field(default_factory=secrets.token_hex)
    relay: str = field(default_factory=secrets.token_hex)

    @property
    def guest_options(self) -> list[str]:
        return [f"control={wire.digest(self.control)}", f"relay={wire.digest(self.relay)}"]


@dataclass(frozen=True)
class Sandbox:
    guest: Guest
    relay: RelayAddress
    memory_limit: str | None

    async def lost(self) -> NoReturn:
        """Waits until the sandbox can no longer be used, and raises the reason."""
        await self.guest.ended()

    async def verify(self) -> None:
        """Raises what `lost` would, if the sandbox is gone or has passed its limit."""
        try:
            over_limit = await self.guest.ask(bool, "health")
        except OperationFailed as error:
            self.guest.end(SandboxLost(f"the sandbox is of no more use: {error.cause}"))
            await self.lost()
        if over_limit and self.memory_limit:
            self.guest.end(out_of_memory(self.memory_limit))
            await self.lost()


class Sandboxes(ABC):
    @abstractmethod
    def start(self, request: SandboxRequest) -> contextlib.AbstractAsyncContextManager[Sandbox]:
        """A sandbox that is ready for commands. Nothing of it outlives the block."""

    def notes(self, environment: EnvironmentSpec) -> list[str]:
        """What this kind of sandbox ignores in an environment."""
        return []


def out_of_memory(limit: str) -> LimitExceeded:
    return LimitExceeded(
        f"the sandbox passed its memory limit of {limit}; the environment's `memory` sets it"
    )


@contextlib.asynccontextmanager
async def attach(
    routes: Routes,
    route: Route,
    tokens: Tokens,
    *,
    patience: float,
    on_outage: Outage,
    downfall: Callable[[], Coroutine[Any, Any, EvalfarmError]],
    memory_limit: str | None = None,
) -> AsyncIterator[Sandbox]:
    """Connects to a guest that is starting. `downfall` waits until its sandbox is gone, and says why."""
    guest = Guest(lambda: routes.open(route, tokens.control), patience, on_outage)
    sandbox = Sandbox(guest, RelayAddress(route=route, token=tokens.relay), memory_limit)

    async def watch_for_downfall() -> None:
        guest.end(await downfall())

    async def watch_memory() -> None:
        # With cgroup v1 only the largest process is killed, and the pod's status shows nothing.
        with contextlib.suppress(EvalfarmError):
            while memory_limit:
                await asyncio.sleep(_MEMORY_CHECK_SECONDS)
                await sandbox.verify()

    async with alongside(guest.stay_attached(), watch_for_downfall(), watch_memory()):
        await sandbox.verify()
        yield sandbox
