"""How a service and the process that hosts it talk."""

import asyncio
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Lifecycle:
    #: Set by the service once it can do its job.
    ready: asyncio.Event = field(default_factory=asyncio.Event)
    #: Set by the host. The service takes no new work, finishes what it can in `settings.drain`, and returns.
    stop: asyncio.Event = field(default_factory=asyncio.Event)
