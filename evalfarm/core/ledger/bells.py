"""Wake-ups between processes. A ring is only a hint: whoever listens also looks now and then."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Iterator

from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.link import Link

_RECONNECT_SECONDS = 0.1
_QUIET_SECONDS = 5


class Bells:
    """One subscription for a whole process. A script rings with `ring(audience, topic)`."""

    def __init__(self, link: Link, *audiences: str) -> None:
        self._link = link
        self._channels = [f"{link.prefix}bell:{audience}" for audience in audiences]
        self._listeners: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @contextlib.contextmanager
    def listening(self, topic: str) -> Iterator[asyncio.Event]:
        """An event that each ring sets. Clear it, then look, then wait."""
        bell = asyncio.Event()
        self._listeners[topic].add(bell)
        try:
            yield bell
        finally:
            self._listeners[topic].discard(bell)
            if not self._listeners[topic]:
                del self._listeners[topic]

    async def run(self) -> None:
        """Passes rings on, until it is cancelled."""
        while True:
            with contextlib.suppress(LedgerDown):
                await self._listen()
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _listen(self) -> None:
        once = self._link.once
        async with self._link.redis.pubsub() as subscription:
            await once(lambda: subscription.subscribe(*self._channels))
            while True:
                message = await once(lambda: subscription.get_message(timeout=_QUIET_SECONDS))
                if message is None:
                    await once(subscription.ping)  # a dead connection would stay silent for ever
                elif message["type"] == "message":
                    self._ring(message["data"].decode())
                elif message["type"] == "subscribe":  # rings before this one were missed
                    self._ring(*self._listeners)

    def _ring(self, *topics: str) -> None:
        for topic in topics:
            for bell in self._listeners.get(topic, ()):
                bell.set()
