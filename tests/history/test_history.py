import asyncio

import pytest

from evalfarm.core import layout
from evalfarm.core.errors import StoreDown
from evalfarm.core.plan import Filters
from evalfarm.core.records.run import RunOutline
from evalfarm.core.store import NotStored
from evalfarm_scheduler import history as history_module
from evalfarm_scheduler.catalogue import INDEX
from evalfarm_scheduler.history import History
from evalfarm_scheduler.references import series_named
from evalfarm_scheduler.regressions import compare
from tests.history.records import a_plan, a_run, an_eval, keys_under, run_id

PLAN = a_plan(an_eval(runs=10), profile="nightly")
GOOD, BAD = "p" * 10, "f" * 10


def count_reads(store, monkeypatch):
    keys = []
    get = store.get

    async def counted(key):
        keys.append(key)
        return await get(key)

    monkeypatch.setattr(store, "get", counted)
    return keys


async def add_summaries(store, count):
    run = a_run(PLAN, GOOD).summary()
    runs = (run.model_copy(update={"id": run_id(n)}) for n in range(count))
    await asyncio.gather(*(store.save(layout.summary(run.id), run) for run in runs))


async def nightly(history, number, outcomes, **fields):
    """Ends a run as the scheduler does one with `--against previous`."""
    before = await history.previous(series_named("previous:nightly", PLAN))
    record = a_run(PLAN, outcomes, number=number, **fields)
    record = record.with_regressions(compare(before and await history.record(before), record))
    await history.save(record)
    return record


async def test_runs_are_listed_newest_first_and_by_project(history):
    for number, age, project in [(1, 2, "shop"), (2, 3, "shop"), (3, 1, "blog")]:
        await history.save(a_run(a_plan(project=project), "p", number=number, age=age))
    assert [run.id for run in await history.summaries(None)] == [run_id(3), run_id(1), run_id(2)]
    shop = await history.summaries("shop")
    assert [run.id for run in shop] == [run_id(1), run_id(2)]
    assert [run.pools[0].pass_rate for run in await history.with_pools(shop)] == [1, 1]


async def test_saturdays_regression_is_still_red_on_monday(history):
    friday = await nightly(history, 1, GOOD)
    saturday, sunday, monday = [await nightly(history, number, BAD) for number in (2, 3, 4)]
    assert friday.regressions.against is None
    assert {(r.regressed, r.regressions.against) for r in (saturday, sunday, monday)} == {(True, friday.id)}
    mended = await nightly(history, 5, GOOD)
    assert await history.previous(series_named("previous:nightly", PLAN)) == mended.id


@pytest.mark.parametrize(
    ("outcomes", "status"), [("e" * 10, "complete"), ("fe" + "e" * 8, "complete"), ("pc" * 5, "cancelled")]
)
async def test_a_sunday_lost_to_errors_or_cancelled_does_not_hide_saturdays_regression(
    history, outcomes, status
):
    await nightly(history, 1, GOOD)
    await nightly(history, 2, BAD)
    assert not (await nightly(history, 3, outcomes, status=status)).regressed
    assert (await nightly(history, 4, BAD)).regressed


async def test_only_a_run_that_was_compared_with_friday_can_clear_saturdays_regression(history):
    friday, saturday = await nightly(history, 1, GOOD), await nightly(history, 2, BAD)
    await history.save(a_run(PLAN, BAD, number=3))
    as_bad = a_run(PLAN, BAD, number=4)
    await history.save(as_bad.with_regressions(compare(saturday, as_bad)))
    monday = await nightly(history, 5, BAD)
    assert (monday.regressed, monday.regressions.against) == (True, friday.id)

    await nightly(history, 6, GOOD)
    await history.save(a_run(PLAN, GOOD, number=7))
    assert await history.previous(series_named("previous:nightly", PLAN)) == run_id(7)


async def test_a_first_sweep_of_nothing_but_errors_is_no_reference(history):
    await nightly(history, 1, "e" * 10)
    assert await history.previous(series_named("previous:nightly", PLAN)) is None


async def test_previous_needs_the_same_project_profile_and_filters_in_any_order(history):
    wanted = a_plan(profile="nightly", filters=Filters(tags=["ui", "slow"]))
    unlike = [{}, {"project": "blog"}, {"profile": None}, {"filters": Filters(keywords=["ui", "slow"])}]
    for number, change in enumerate(unlike):
        await history.save(a_run(wanted.model_copy(update=change), "p", number=number))
    asking = a_plan(profile="quick", filters=Filters(tags=["slow", "ui"]))
    assert await history.previous(series_named("previous:nightly", asking)) == run_id(0)
    assert await history.previous(series_named("previous:", asking)) == run_id(2)
    assert await history.previous(series_named("previous:quick", asking)) is None


async def test_a_cold_start_on_two_thousand_runs_reads_the_index_and_what_changed_since(store, monkeypatch):
    await add_summaries(store, 2000)
    await History(store).summaries()
    await History(store).save(a_run(PLAN, BAD, number=7))
    await store.delete([layout.summary(run_id(8))])
    reads = count_reads(store, monkeypatch)

    cold = History(store)
    runs = await cold.summaries("shop")
    assert (len(runs), runs[0].id, runs[0].pass_rate) == (1999, run_id(7), 0)
    assert await cold.summaries("shop") == runs
    assert reads == [INDEX, layout.summary(run_id(7))]


async def test_a_damaged_index_or_summary_hides_no_other_run(folder, history, caplog):
    await add_summaries(folder, 3)
    await folder.put(INDEX, b'{"entr')
    await folder.put(layout.summary(run_id(1)), b'{"format": 2}')
    assert {run.id for run in await history.summaries()} == {run_id(0), run_id(2)}
    assert "000000000001.json has format 2; upgrade evalfarm" in caplog.text


async def test_a_read_only_farm_writes_no_index(folder):
    await add_summaries(folder, 30)
    assert len(await History(folder, read_only=True).summaries()) == 30
    assert INDEX not in await keys_under(folder, layout.SUMMARIES)


async def test_history_can_be_read_when_the_disk_is_full(folder, history, monkeypatch):
    async def refuse(*_):
        raise StoreDown("no space left")

    await add_summaries(folder, 30)
    monkeypatch.setattr(folder, "put", refuse)
    assert len(await history.summaries()) == 30


async def test_a_record_is_read_once_however_many_ask_until_another_process_changes_it(
    folder, history, monkeypatch
):
    other = History(folder)
    await other.save(a_run(PLAN, "e" * 10))
    reads = count_reads(folder, monkeypatch)
    await asyncio.gather(*(history.record(run_id(1)) for _ in range(10)))
    assert reads.count(layout.record(run_id(1))) == 1

    await other.save(a_run(PLAN, GOOD))
    assert (await history.record(run_id(1))).pass_rate == 1
    await folder.delete([layout.summary(run_id(1)), layout.record(run_id(1))])
    with pytest.raises(NotStored):
        await history.record(run_id(1))


async def test_a_record_in_memory_serves_as_an_outline_but_an_outline_never_as_a_record(
    folder, history, monkeypatch
):
    saved = a_run(PLAN, BAD)
    await History(folder).save(saved)
    reads = count_reads(folder, monkeypatch)
    outline = await history.read(saved.id, RunOutline)
    assert [each.outcome for each in outline.attempts] == [each.outcome for each in saved.attempts]
    assert await history.read(saved.id, RunOutline) is outline
    assert await history.record(saved.id) == saved
    assert await history.read(saved.id, RunOutline) == saved
    assert reads.count(layout.record(saved.id)) == 2


async def test_the_records_that_were_opened_longest_ago_leave_memory(folder, history, monkeypatch):
    monkeypatch.setattr(history_module, "_CACHED_ATTEMPTS", 30)
    for number in (1, 2, 3):
        await history.save(a_run(PLAN, GOOD, number=number))
    await history.record(run_id(1))
    await history.save(a_run(PLAN, GOOD, number=4))
    reads = count_reads(folder, monkeypatch)
    for number in (1, 3, 4, 2):
        await history.record(run_id(number))
    assert [key for key in reads if key.startswith(layout.RUNS)] == [layout.record(run_id(2))]
