import random

import pytest

from evalfarm.core import layout
from evalfarm.core.errors import StoreDown
from evalfarm.core.records.attempt import VerdictRecord
from evalfarm.core.store import Stored
from evalfarm.usage import Usage
from evalfarm_scheduler.retention import apply_policy, strays, sweep
from tests.farm import Farm, until
from tests.history.records import a_file, a_plan, an_eval, an_order, attempts_of, fill, keys_under, record_of

SHOT = a_file("artifacts/home.png")
FILES = [a_file(path) for path in ("transcript.json", "changes.diff", "log.txt")]
KEEPS = {"all": {"pass", "fail", "error", "cancelled"}, "failures": {"fail", "error"}, "none": set()}


def with_files(attempt, outcome):
    verdict = VerdictRecord(
        question="?",
        passed=True,
        score=1,
        threshold=1,
        reasoning="",
        model="m",
        usage=Usage(),
        artifacts=[SHOT],
    )
    return {"artifacts": [SHOT], "files": FILES, "verdicts": [verdict]}


def keeping(policy, runs):
    return an_eval(policy, runs=runs, options={"history": {"artifacts": policy}})


def keys_of(record, attempts):
    return {layout.file(record.id, a.dir, file.path) for a in attempts for file in (SHOT, *FILES)}


@pytest.mark.parametrize("seed", range(40))
def test_what_stays_is_exactly_what_the_policy_keeps_and_the_record_promises(seed):
    dice = random.Random(seed)
    plan = a_plan(*(keeping(policy, dice.randint(1, 12)) for policy in dice.sample(list(KEEPS), 3)))
    outcomes = [dice.choices("pfec", k=spec.options.runs) for spec in plan.evals]
    status = dice.choice(["complete", "complete", "complete", "cancelled", "budget"])
    whole = record_of(plan, attempts_of(plan, outcomes, with_files), status=status)
    abandoned = {layout.file(whole.id, f"{a.dir}0", SHOT.path) for a in whole.attempts if dice.random() < 0.3}
    others = {
        layout.plan(whole.id),
        layout.record(whole.id),
        layout.baseline("shop", whole.cells[0].key, "a"),
    }
    stored = keys_of(whole, whole.attempts) | abandoned | others

    record = apply_policy(whole, plan)
    left = stored - {file.key for file in strays(record, [Stored(key, 1, 0, "") for key in stored])}

    wanted = [a for a in whole.attempts if status != "complete" or a.outcome in KEEPS[a.eval]]
    assert left == keys_of(whole, wanted) | others
    for attempt in record.attempts:
        for file in (*attempt.artifacts, *attempt.files, *attempt.verdicts[0].artifacts):
            assert file.kept == (layout.file(record.id, attempt.dir, file.path) in left)
    assert record.model_dump_json().replace('"kept":false', '"kept":true') == whole.model_dump_json()
    assert apply_policy(record, plan) == record


async def test_a_sweep_of_over_a_thousand_files_that_crashes_half_way_is_finished_by_the_next(
    store, monkeypatch
):
    plan = a_plan(keeping("failures", 260))
    record = apply_policy(record_of(plan, attempts_of(plan, ["fe" + "p" * 258], with_files)), plan)
    late = layout.file(record.id, "attempts/failures.1-1/t0", SHOT.path)
    neighbour = layout.file("000000000002", record.attempts[-1].dir, SHOT.path)
    await fill(store, {*keys_of(record, record.attempts), late, neighbour})
    kept = keys_of(record, record.attempts[:2])
    delete = store.delete

    async def crash(keys):
        await delete(list(keys)[:10])
        raise StoreDown("the power went")

    with monkeypatch.context() as patch, pytest.raises(StoreDown):
        patch.setattr(store, "delete", crash)
        await sweep(store, record)
    assert len(await sweep(store, record)) == 258 * 4 + 1 - 10
    assert await keys_under(store, layout.RUNS) == kept | {neighbour}
    assert await sweep(store, record) == []


async def test_a_scheduler_finishes_the_retention_that_the_last_one_died_in(folder, tmp_path):
    plan = a_plan(keeping("failures", 3))
    record = apply_policy(record_of(plan, attempts_of(plan, ["fpp"], with_files)), plan)
    await fill(folder, keys_of(record, record.attempts[:2]))
    await folder.save(layout.plan(record.id), plan)
    await folder.save(layout.order(record.id), an_order())
    await folder.save(layout.record(record.id), record)

    with Farm(tmp_path, ["scheduler"], {"EVALFARM_STORE": folder.root, "EVALFARM_UI": 0}) as farm:
        until(lambda: not (folder.root / layout.order(record.id)).exists(), "the run to end")
        assert [(run["id"], run["status"]) for run in farm.get("/api/runs")["runs"]] == [
            (record.id, "complete")
        ]
    assert await keys_under(folder, layout.attempts(record.id)) == keys_of(record, record.attempts[:1])
