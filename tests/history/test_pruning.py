import asyncio
import time
from types import SimpleNamespace

import pytest

from evalfarm.core import layout
from evalfarm.core.api import Pruning, PushedProject
from evalfarm.core.errors import StoreDown
from evalfarm.core.store import NotStored
from evalfarm_scheduler import pruning
from evalfarm_scheduler.history import History
from evalfarm_scheduler.projects import push
from tests.history.records import (
    a_file,
    a_plan,
    an_order,
    attempts_of,
    fill,
    keys_under,
    record_of,
    run_id,
    sha,
)

FOLDERS = (layout.RUNS, layout.BUNDLES, layout.SUMMARIES, layout.ORDERS, layout.PROJECTS, layout.BASELINES)


def prune(store, older_than="30d", **fields):
    return pruning.prune(store, History(store), asyncio.Lock(), Pruning(older_than=older_than, **fields))


def wait_hours(monkeypatch, hours):
    monkeypatch.setattr(pruning, "time", SimpleNamespace(time=lambda: time.time() + hours * 3600))


async def everything(store):
    return {key for folder in FOLDERS for key in await keys_under(store, folder)}


def bundle(name):
    return layout.bundle(sha(name))


async def ended(store, number, *, age, files=1, regressed=False, **plan_fields):
    """Stores a run, and returns the keys that are its own."""
    plan = a_plan(**plan_fields)
    await store.put(layout.bundle(plan.bundle), b"code")
    kept = [a_file(f"steps/{n}.png") for n in range(files)]
    record = record_of(plan, attempts_of(plan, "p", lambda *_: {"files": kept}), number=number, age=age)
    await store.save(layout.plan(record.id), plan)
    keys = {layout.file(record.id, record.attempts[0].dir, file.path) for file in kept}
    await fill(store, keys)
    await History(store).save(record.model_copy(update={"regressed": regressed}))
    return keys | {key(record.id) for key in (layout.plan, layout.record, layout.summary)}


async def going(store, number, *, age, against=None, **plan_fields):
    plan = a_plan(**plan_fields)
    await fill(store, [layout.bundle(plan.bundle), layout.file(run_id(number), "attempts/a/t2", "log.txt")])
    await store.save(layout.plan(run_id(number)), plan)
    await store.save(layout.order(run_id(number)), an_order(number, age=age, against=against))


async def test_old_runs_unused_bundles_and_strays_go_and_all_that_is_needed_stays(store, monkeypatch):
    doomed = await ended(store, 1, age=90, files=1050, bundle="oldest")
    doomed |= await ended(store, 2, age=80, bundle="pushed")
    await push(store, "shop", PushedProject(name="shop", plans=[a_plan(bundle="pushed")]))
    await ended(store, 3, age=70, bundle="compared")
    await ended(store, 4, age=60, bundle="resumed")
    await going(store, 4, age=60, bundle="resumed")
    await ended(store, 5, age=50, bundle="previous")
    doomed |= await ended(store, 6, age=40, regressed=True, bundle="shared")
    await ended(store, 7, age=10, regressed=True, bundle="shared")
    await going(store, 8, age=35, against=run_id(3), bundle="going")
    late = {layout.file(run_id(n), "attempts/login.1-1/t0", "artifacts/late.png") for n in (5, 7, 99)}
    await fill(store, [*late, bundle("never used"), layout.baseline("shop", ("a", None, "b", None), "home")])
    doomed |= {*late, bundle("oldest"), bundle("never used")}
    wait_hours(monkeypatch, 2)
    before = await everything(store)
    size = sum([file.size for folder in FOLDERS for file in await store.list(folder) if file.key in doomed])

    rehearsal = await prune(store, dry_run=True)
    assert await everything(store) == before
    pruned = await prune(store)

    assert await everything(store) == before - doomed
    assert pruned == rehearsal
    assert (pruned.runs, pruned.bundles, pruned.strays) == ([run_id(6), run_id(2), run_id(1)], 2, 3)
    assert pruned.bytes == size
    assert pruned.spared == {
        run_id(3): "run 000000000008 will be compared with it",
        run_id(4): "it has not ended",
        run_id(5): "`previous` names it",
        run_id(8): "it has not ended",
    }


async def test_a_fresh_bundle_waits_for_its_run_unless_a_pruned_run_has_used_it(folder):
    await ended(folder, 1, age=0, bundle="used")
    await ended(folder, 2, age=0, bundle="sent again")
    await ended(folder, 3, age=0, bundle="previous")
    await asyncio.sleep(0.05)  # a file's time is coarser than the clock
    await fill(folder, [bundle("not yet submitted"), bundle("sent again")])
    assert (await prune(folder, "0s")).runs == [run_id(2), run_id(1)]
    left = await keys_under(folder, layout.BUNDLES)
    assert left == {bundle("not yet submitted"), bundle("sent again"), bundle("previous")}


async def test_each_profile_keeps_its_own_reference_and_other_projects_are_left_alone(folder):
    await ended(folder, 1, age=90, profile="nightly")
    await ended(folder, 2, age=80)
    await ended(folder, 3, age=70)
    await ended(folder, 4, age=60, project="blog")
    await ended(folder, 5, age=50, project="blog")
    assert (await prune(folder, project="shop")).runs == [run_id(2)]
    assert (await prune(folder)).runs == [run_id(4)]


async def test_a_run_that_is_being_submitted_is_spared(folder):
    await folder.save(layout.plan(run_id(1)), a_plan())
    assert (await prune(folder, "0s")).runs == []


async def test_a_run_that_this_version_cannot_read_keeps_its_files_and_its_bundle(folder, monkeypatch):
    await ended(folder, 1, age=90, regressed=True)
    await folder.put(layout.summary(run_id(1)), b'{"format": 2}')
    before = await everything(folder)
    wait_hours(monkeypatch, 2)
    await prune(folder, "0s")
    assert await everything(folder) == before


@pytest.mark.parametrize("deletions", [0, 1, 2])
async def test_a_prune_that_crashes_leaves_no_broken_run_and_is_finished_by_the_next(
    folder, monkeypatch, deletions
):
    doomed = await ended(folder, 1, age=9, files=3, bundle="old") | {bundle("old")}
    await ended(folder, 2, age=8)
    before = await everything(folder)
    wait_hours(monkeypatch, 2)
    delete, allowed = folder.delete, iter(range(deletions))

    async def crash(keys):
        if next(allowed, None) is None:
            await delete(list(keys)[:1])
            raise StoreDown("the power went")
        await delete(keys)

    with monkeypatch.context() as patch, pytest.raises(StoreDown):
        patch.setattr(folder, "delete", crash)
        await prune(folder, "1h")
    assert await History(folder).ids() == [run_id(2)]
    await prune(folder, "1h")
    assert await everything(folder) == before - doomed
    with pytest.raises(NotStored):
        await History(folder).record(run_id(1))


async def test_a_run_that_is_resumed_while_prune_is_looking_is_spared(folder):
    await ended(folder, 1, age=90, regressed=True)
    admission = asyncio.Lock()
    async with asyncio.TaskGroup() as group, admission:
        pruned = group.create_task(pruning.prune(folder, History(folder), admission, Pruning(older_than=1)))
        await asyncio.sleep(0.05)
        await going(folder, 1, age=90)
    assert (pruned.result().runs, pruned.result().strays) == ([], 0)
