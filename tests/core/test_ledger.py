"""The ledger's scripts in real Redis, against a model, under seeded random steps."""

import os
import random

import pytest

from evalfarm.core.events import Line
from evalfarm.core.jobs import Job, Preflight, Report
from evalfarm.core.ledger.lead import Lead, LeadLost
from evalfarm.core.ledger.leases import Leases
from evalfarm.core.ledger.link import LUA, open_link
from evalfarm.core.ledger.runs import Cursor, OpenRuns
from evalfarm.core.settings import Settings
from evalfarm.usage import Usage

RUN = "0123456789ab"


@pytest.fixture
async def link(redis):
    async with open_link(Settings(redis_url=redis.url, farm_id=os.urandom(4).hex(), lease=600)) as link:
        yield link


@pytest.fixture
async def lead(link):
    lead = Lead(link)
    assert await lead.take()
    await OpenRuns(link).admit(RUN)
    await lead.open_run(RUN, restored=False, pins={})
    return lead


def report(job, try_id):
    return Report(job=job.id, try_id=try_id, preflight=Preflight())


@pytest.mark.parametrize("seed", range(8))
async def test_only_the_try_that_holds_a_job_can_change_it(link, lead, seed):
    rng, leases = random.Random(seed), Leases(link)
    jobs = [Job(run=RUN, id=f"1-{n}") for n in (1, 2, 3)]
    state = dict.fromkeys(jobs, ("idle", None))
    tries = {job: ["never"] for job in jobs}
    batches, lines = {}, []

    for step in range(250):
        job = rng.choice(jobs)
        place, holder = state[job]
        some_try = rng.choice(tries[job][-2:])
        holds = (place, holder) == ("leased", some_try)
        match rng.choice(
            ["release", "claim", "claim", "renew", "emit", "report", "expire", "settle", "withdraw"]
        ):
            case "release":
                await lead.release([job])
                state[job] = ("queued", None) if place == "idle" else state[job]
            case "claim":
                assert bool(await leases.claim(job.key, f"t{step}")) == (place == "queued")
                if place == "queued":
                    assert await leases.claim(job.key, f"t{step}"), "a repeated claim must succeed"
                    state[job] = "leased", f"t{step}"
                    tries[job].append(f"t{step}")
            case "renew":
                assert await leases.renew([(job.key, some_try)]) == ["held" if holds else "lost"]
            case "emit":
                batches[some_try] = batches.get(some_try, 0) + 1
                for _ in range(2):
                    await leases.emit(
                        job, some_try, batches[some_try], [Line(type="log", text=str(step))], Usage()
                    )
                lines += [str(step)] * holds
            case "report":
                assert await leases.report(job, report(job, some_try)) == holds
                state[job] = ("reported", holder) if holds else state[job]
            case "expire" if place == "leased":
                await link.redis.zadd(f"{link.prefix}leases", {job.key: 0})
                await lead.survey(expire_leases=True)
                state[job] = "lost", holder
            case "settle" if place in ("reported", "lost"):
                await lead.settle(RUN, f"file{step}", [(report(job, holder), None)])
                state[job] = "idle", None
            case "withdraw":
                queued = [each for each in jobs if state[each][0] == "queued"]
                assert sorted(await lead.withdraw(RUN)) == [each.id for each in queued]
                state.update(dict.fromkeys(queued, ("idle", None)))

        survey = await lead.survey(expire_leases=False)
        assert sorted(await lead.in_flight()) == [job.key for job in jobs if state[job][0] != "idle"]
        assert await lead.leased_tries() == {holder for place, holder in state.values() if place == "leased"}
        assert {(e.job, e.try_id, "reported" if e.report else "lost") for e in survey.endings} == {
            (job.id, holder, place) for job, (place, holder) in state.items() if place in ("reported", "lost")
        }

    page = await OpenRuns(link).events(RUN, Cursor())
    assert [(n, Line.model_validate_json(event).text) for n, event in page.events] == list(
        enumerate(lines, 1)
    )


async def test_a_scheduler_that_lost_the_lead_changes_nothing(link, lead):
    rival = Lead(link)
    assert not await rival.take()
    await link.redis.delete(f"{link.prefix}leader")
    assert await rival.take()
    with pytest.raises(LeadLost):
        await lead.release([Job(run=RUN, id="1-1")])
    assert await rival.in_flight() == []


async def test_a_cancelled_run_gives_no_lease_and_tells_its_holders(link, lead):
    first, second = Job(run=RUN, id="1-1"), Job(run=RUN, id="1-2")
    leases = Leases(link)
    await lead.release([first, second])
    await leases.claim(first.key, "a")
    await OpenRuns(link).cancel(RUN)
    assert await leases.claim(second.key, "b") is None
    assert await leases.renew([(first.key, "a")]) == ["cancelled"]


async def test_a_closed_run_leaves_only_keys_that_expire(link, lead):
    job = Job(run=RUN, id="1-1")
    await lead.release([job])
    await Leases(link).claim(job.key, "a")
    await Leases(link).pin(job, "a", "agent", "1.0")
    await lead.settle(RUN, "file", [(report(job, "a"), Line(type="note", text="x"))])
    await lead.close_run(RUN, None)
    keys = await link.redis.keys(f"{link.prefix}*")
    assert keys
    assert [key for key in keys if await link.redis.ttl(key) < 0] == []


async def test_a_report_that_cannot_be_read_is_a_lost_try(link, lead):
    job = Job(run=RUN, id="1-1")
    await lead.release([job])
    await Leases(link).claim(job.key, "t")
    await link.script(LUA / "report.lua", job.key, "t", '{"attempt": "of a later version"}')
    (ending,) = (await lead.survey(expire_leases=False)).endings
    assert (ending.try_id, ending.report) == ("t", None)
