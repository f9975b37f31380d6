"""The dramatiq queues. A message is only a hint that names a job; whoever takes it must still claim the job.

dramatiq's broker, messages and consumer are used without its `Worker`, which prefetches past its free
threads and redelivers on a clock of its own. Leases and tries are the ledger's business.
"""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dramatiq
import msgpack
from dramatiq.brokers.redis import RedisBroker
from dramatiq.errors import BrokerConnectionError
from redis import Redis, RedisError

from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.link import TIMEOUT_SECONDS, Link
from evalfarm.core.ledger.members import QueueName

_T = TypeVar("_T")

_log = logging.getLogger(__name__)

_BLOCK_SECONDS = 5
_RETRY_SECONDS = 0.25


class MsgpackEncoder(dramatiq.Encoder):
    def encode(self, data: dict[str, Any]) -> bytes:
        return msgpack.packb(data)

    def decode(self, data: bytes) -> dict[str, Any]:
        message: dict[str, Any] = msgpack.unpackb(data)
        return message


class Queue:
    def __init__(self, link: Link, name: QueueName) -> None:
        dramatiq.set_encoder(MsgpackEncoder())
        self._link = link
        self._name = name
        self._namespace = f"{link.prefix}queue"
        client = Redis.from_url(link.settings.redis_url, socket_timeout=TIMEOUT_SECONDS, protocol=2)
        self._broker = self._broker_on(client)

    async def send(self, hints: Sequence[str]) -> None:
        """Raises `LedgerDown`."""

        def enqueue() -> None:
            # The first goes alone, since a broker's first call needs an answer from Redis.
            self._enqueue(self._broker, hints[:1])
            if rest := hints[1:]:
                with self._broker.client.pipeline(transaction=False) as pipeline:
                    self._enqueue(self._broker_on(pipeline), rest)
                    pipeline.execute()

        await self._in_thread(enqueue)

    async def receive(self) -> str:
        """Waits for one hint, through any outage. Call it only with a slot free.

        A hint that is lost because this was cancelled is sent again, like any other that nobody claims.
        """
        waiting = f"{self._namespace}:{self._name}"
        while True:
            try:
                # dramatiq's consumer polls with a back-off; moving the head onto itself waits for one.
                if await self._link.once(
                    lambda: self._link.redis.blmove(waiting, waiting, _BLOCK_SECONDS, "LEFT", "LEFT")
                ) and (hint := await self._in_thread(self._take)):
                    return hint
            except LedgerDown:
                await asyncio.sleep(_RETRY_SECONDS)

    def close(self) -> None:
        with contextlib.suppress(RedisError):
            self._broker.client.close()

    def _broker_on(self, client: Redis) -> RedisBroker:
        return RedisBroker(client=client, namespace=self._namespace, middleware=[])

    def _enqueue(self, broker: RedisBroker, hints: Sequence[str]) -> None:
        for hint in hints:
            broker.enqueue(dramatiq.Message(self._name, self._name, (hint,), {}, {}))

    def _take(self) -> str | None:
        consumer = self._broker.consume(self._name, prefetch=1, timeout=0)
        try:
            message = next(consumer)
            if message is None:
                return None
            (hint,) = message.args
            consumer.ack(message)
        except (RedisError, BrokerConnectionError):
            raise
        except Exception as error:  # bytes that are no message can fail in any way
            _log.warning("set aside an undecodable message of queue %s: %r", self._name, error)
            unacknowledged = f"{self._namespace}:__acks__.{self._broker.broker_id}.{self._name}"
            for message_id in self._broker.client.smembers(unacknowledged):
                self._broker.do_nack(self._name, message_id)
            return None
        return str(hint)

    async def _in_thread(self, action: Callable[[], _T]) -> _T:
        try:
            return await self._link.once(lambda: asyncio.to_thread(action))
        except (LedgerDown, BrokerConnectionError) as error:
            self._broker.client.connection_pool.disconnect(inuse_connections=False)  # it may have failed over
            raise LedgerDown(f"Redis cannot be used: {error.__cause__ or error}") from error
