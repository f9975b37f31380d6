import asyncio
import contextlib
import os

import msgpack
import pytest

from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.link import open_link
from evalfarm.core.queues import Queue
from evalfarm.core.settings import Settings
from tests.farm import Redis, free_port, until


@pytest.fixture
async def link(redis):
    async with open_link(Settings(redis_url=redis.url, farm_id=os.urandom(4).hex())) as link:
        yield link


@pytest.fixture
def queue(link):
    with contextlib.closing(Queue(link, "attempts")) as queue:
        yield queue


async def test_messages_are_dramatiq_messages_in_msgpack(link, queue):
    await queue.send(["run/1-1"])
    (stored,) = await link.redis.hvals(f"{link.prefix}queue:attempts.msgs")
    message = msgpack.unpackb(stored)
    assert (message["queue_name"], message["args"]) == ("attempts", ["run/1-1"])


async def test_a_consumer_takes_one_message_and_leaves_the_rest(link, queue):
    waiting = asyncio.create_task(queue.receive())
    await queue.send(["a", "b", "c"])
    assert await waiting == "a"
    assert await link.redis.llen(f"{link.prefix}queue:attempts") == 2
    assert await link.redis.hlen(f"{link.prefix}queue:attempts.msgs") == 2


@pytest.mark.parametrize("garbage", [b"\xc1 not msgpack", msgpack.packb([1]), msgpack.packb({"args": 3})])
async def test_an_undecodable_message_is_set_aside_and_strands_no_other(link, queue, garbage):
    name = f"{link.prefix}queue:attempts"
    await link.redis.hset(f"{name}.msgs", "bad", garbage)
    await link.redis.rpush(name, "bad")
    await queue.send(["a", "b"])
    assert [await queue.receive(), await queue.receive()] == ["a", "b"]
    assert await link.redis.hgetall(f"{name}.XQ.msgs") == {b"bad": garbage}


async def test_connections_to_a_server_that_became_a_replica_are_dropped(tmp_path):
    with Redis(tmp_path) as server, server.client() as admin:
        async with open_link(Settings(redis_url=server.url)) as link:
            with contextlib.closing(Queue(link, "attempts")) as queue:
                await queue.send(["a"])
                assert await queue.receive() == "a"
                before = {client["id"] for client in admin.client_list()} - {str(admin.client_id())}
                admin.replicaof("127.0.0.1", free_port())
                with pytest.raises(LedgerDown, match="read only"):
                    await queue.send(["b"])
                until(lambda: not before & {client["id"] for client in admin.client_list()}, "both to go", 10)
                assert len(before) == 2
