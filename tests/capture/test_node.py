"""A capture node by itself, reaching a real sandbox by a route that the test can cut."""

import asyncio
import contextlib
import os

import pytest
import pytest_asyncio

from evalfarm.core.ledger.link import open_link
from evalfarm.core.lifecycle import Lifecycle
from evalfarm.core.queues import Queue
from evalfarm.core.routes import RelayAddress, Route
from evalfarm.core.shots.claims import Claim
from evalfarm.core.shots.job import ShotJob, Visit
from evalfarm.core.shots.tickets import Ticket
from evalfarm.core.tasks import alongside, first_of
from evalfarm_capture import metrics
from evalfarm_capture.service import serve
from tests.capture.shots import SOURCE
from tests.farm import needs
from tests.sandboxes.rig import open_site

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Bench:
    def __init__(self, link, rig, store):
        self.link, self.rig, self.store = link, rig, store

    @contextlib.asynccontextmanager
    async def route(self, cut_at=None):
        """Stands before the guest, and drops the stream on which the page asks for `cut_at`."""

        async def pipe(reader, writer):
            while (data := await reader.read(65536)) and not (cut_at and cut_at in data):
                writer.write(data)

        async def carry(from_node, to_node):
            from_guest, to_guest = await asyncio.open_unix_connection(f"\0{relay.route.target}")
            with contextlib.closing(to_node), contextlib.closing(to_guest):
                await first_of(pipe(from_node, to_guest), pipe(from_guest, to_node))

        relay, name = self.rig.sandbox.relay, f"capture-test-{os.urandom(6).hex()}"
        server = await asyncio.start_unix_server(carry, f"\0{name}")
        with contextlib.closing(server):
            yield RelayAddress(route=Route(kind="socket", target=name), token=relay.token)

    def job(self, relay, path):
        visit, name = Visit(port=3000, path=path), os.urandom(4).hex()
        return ShotJob(relay=relay, visit=visit, name=name, stem=name, folder="", timeout=60, seconds_left=60)

    async def send(self, job, hints=1):
        ticket = Ticket(self.link)
        await ticket.open(job, "nobody")
        with contextlib.closing(Queue(self.link, "captures")) as queue:
            await queue.send([ticket.id] * hints)
        return ticket

    async def shoot(self, job, hints=1):
        ticket = await self.send(job, hints)
        while not (reports := (await ticket.look()).reports):
            await asyncio.sleep(0.02)
        (result,) = reports
        return result

    def has_picture(self, job):
        return (self.store / f"artifacts/{job.stem}.png").exists()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def bench(redis, tmp_path_factory):
    needs("chromium")
    store, lifecycle = tmp_path_factory.mktemp("store"), Lifecycle()
    overrides = {"redis_url": redis.url, "store": str(store), "farm_id": "capture-node", "private": True}
    async with (
        open_site(**overrides) as site,
        site.start(SOURCE, workspace="site", setup=["PORT=3000 python3 server.py &"]) as rig,
        open_link(site.settings) as link,
    ):
        await rig.get(3000)
        node = asyncio.create_task(serve(site.settings, lifecycle))
        yield Bench(link, rig, store)
        lifecycle.stop.set()
        await node


async def test_a_hint_that_is_sent_twice_gives_one_shot(bench):
    saved = metrics.CAPTURES.labels("saved")._value
    before = saved.get()
    async with bench.route() as relay:
        jobs = [bench.job(relay, "/"), bench.job(relay, "/")]
        results = [await bench.shoot(jobs[0], hints=2), await bench.shoot(jobs[1])]
    assert [result.cause for result in results] == [None, None]
    assert all(map(bench.has_picture, jobs))
    while saved.get() < before + 2:
        await asyncio.sleep(0.02)
    assert saved.get() == before + 2


async def test_what_a_page_shows_cannot_be_read_in_redis(bench):
    result = await bench.shoot(bench.job(bench.rig.sandbox.relay, "/"))
    redis = bench.link.redis
    held = [await redis.hgetall(key) for key in await redis.keys("capture-node:shot:*")]
    assert "Welcome" in result.page.text
    assert any(b"1" in ticket for ticket in held)
    assert "Welcome" not in str(held)


@pytest.mark.parametrize("cut_at", [b"GET /index.html", b"GET /base.css"])
async def test_a_route_that_breaks_voids_the_shot(bench, cut_at):
    async with bench.route(cut_at) as relay:
        job = bench.job(relay, "/index.html")
        result = await bench.shoot(job)
    assert (result.cause, result.picture, bench.has_picture(job)) == ("capture_void", None, False)
    assert "the route to the sandbox broke" in result.record.failure


async def test_a_route_that_cannot_be_opened_voids_the_shot(bench):
    async with bench.route() as relay:
        pass
    assert (await bench.shoot(bench.job(relay, "/"))).cause == "capture_void"


async def test_a_node_whose_result_is_refused_deletes_its_picture(bench):
    uploaded = metrics.UPLOAD_BYTES._value
    before, job = uploaded.get(), bench.job(bench.rig.sandbox.relay, "/gated")
    ticket = await bench.send(job)
    await bench.rig.output("until test -e asked; do sleep 0.02; done")
    await ticket.close()
    await bench.rig.output("touch open")
    while uploaded.get() == before or bench.has_picture(job):
        await asyncio.sleep(0.02)
    assert await ticket.look() is None


async def test_a_ticket_has_one_holder_and_expires_when_nobody_looks(bench):
    ticket = Ticket(bench.link)
    await ticket.open(bench.job(bench.rig.sandbox.relay, "/"), "nobody")
    first, second = await Claim.take(bench.link, ticket.id), await Claim.take(bench.link, ticket.id)
    assert (first.job.visit.port, second) == (3000, None)
    assert await bench.link.redis.ttl(f"capture-node:shot:{ticket.id}") > 0
    await ticket.close()
    async with alongside(first.keep()):
        await first.lost.wait()
