import pytest

from evalfarm.core import layout
from evalfarm.core.api import Approval
from evalfarm.core.records.capture import BaselineRecord, CaptureRecord
from evalfarm.errors import UsageError
from evalfarm_scheduler.baselines import approve
from evalfarm_scheduler.references import series_named
from evalfarm_scheduler.retention import apply_policy, sweep
from tests.history.records import a_file, a_plan, a_run, an_eval, an_order, attempts_of, record_of

PLAN = a_plan(an_eval(runs=2, cases=["Phone", "Desk"]))


@pytest.fixture
def shoot(folder):
    """Stores a run. `shots` maps an attempt's id to its (name, content, status against the baseline)."""

    def extras(shots):
        return {
            "artifacts": [a_file(f"artifacts/{name}.png", content) for name, content, _ in shots],
            "captures": [
                CaptureRecord(name=name, url="/", baseline=status and BaselineRecord(status=status))
                for name, _, status in shots
            ],
        }

    async def stored(shots):
        attempts = attempts_of(PLAN, ["ff", "ff"], lambda attempt, _: extras(shots.get(attempt.id, [])))
        record = record_of(PLAN, attempts)
        for attempt in attempts:
            for name, content, _ in shots.get(attempt.id, []):
                await folder.put(layout.file(record.id, attempt.dir, f"artifacts/{name}.png"), content)
        return record

    return stored


async def baselines(store):
    places = {
        layout.baseline("shop", cell.key, name): f"{cell.case} {name}"
        for cell in PLAN.cells()
        for name in ("home", "cart")
    }
    return {places[file.key]: await store.get(file.key) for file in await store.list(layout.BASELINES)}


async def test_new_and_changed_shots_become_baselines_that_outlive_the_runs_files(folder, history, shoot):
    phone = [("home", b"A", "new"), ("cart", b"B", None)]
    desk = [("home", b"C", "changed"), ("cart", b"D", "passed")]
    record = await shoot({"1-1": phone, "1-2": phone, "2-1": desk})
    approved = await approve(folder, history, record, Approval())
    assert approved.promoted == ["login / web / Phone / home", "login / web / Desk / home"]
    assert (approved.skipped, approved.unchanged) == ([], 1)
    await sweep(folder, record.model_copy(update={"attempts": []}))
    assert await baselines(folder) == {"Phone home": b"A", "Desk home": b"C"}


@pytest.mark.parametrize(
    ("approval", "promoted"),
    [
        (Approval(keyword="phone"), {"Phone home", "Phone cart"}),
        (Approval(keyword="car"), {"Phone cart", "Desk cart"}),
        (Approval(attempt="2-1", name="home"), {"Desk home"}),
    ],
)
async def test_shots_can_be_chosen(folder, history, shoot, approval, promoted):
    shots = [("home", b"A", "new"), ("cart", b"B", "new")]
    await approve(folder, history, await shoot({"1-1": shots, "2-1": shots}), approval)
    assert set(await baselines(folder)) == promoted


async def test_a_choice_that_matches_nothing_says_so(folder, history, shoot):
    approved = await approve(
        folder, history, await shoot({"1-1": [("home", b"A", "new")]}), Approval(keyword="x")
    )
    assert approved.skipped == ["run 000000000001 has no such shot that was captured with baseline=True"]


@pytest.mark.parametrize("other", ["changed", "passed"])
async def test_attempts_that_disagree_are_named_and_one_can_be_chosen(folder, history, shoot, other):
    record = await shoot({"1-1": [("home", b"A", "changed")], "1-2": [("home", b"B", other)]})
    [line] = (await approve(folder, history, record, Approval())).skipped
    assert line == "login / web / Phone / home: its attempts disagree; choose one with --attempt 1-1 or 1-2"
    assert await baselines(folder) == {}
    await approve(folder, history, record, Approval(attempt="1-2"))
    assert await baselines(folder) == {"Phone home": b"B"}


@pytest.mark.parametrize("fate", ["dropped", "deleted", "damaged"])
async def test_a_shot_that_is_gone_is_said_to_be(folder, history, shoot, fate):
    record = await shoot({"1-1": [("home", b"A", "new")]})
    key = layout.file(record.id, record.attempts[0].dir, "artifacts/home.png")
    if fate == "dropped":
        record = apply_policy(record, a_plan(an_eval(options={"history": {"artifacts": "none"}})))
    await (folder.put(key, b"?") if fate == "damaged" else folder.delete([key]))
    [line] = (await approve(folder, history, record, Approval())).skipped
    assert "the shot is gone" in line
    assert await baselines(folder) == {}


async def test_another_attempts_copy_stands_in_for_a_lost_shot(folder, history, shoot):
    record = await shoot({"1-1": [("home", b"A", "new")], "1-2": [("home", b"A", "new")]})
    await folder.delete([layout.file(record.id, record.attempts[0].dir, "artifacts/home.png")])
    await approve(folder, history, record, Approval())
    assert await baselines(folder) == {"Phone home": b"A"}


async def test_an_accepted_regression_becomes_the_reference_and_promotes_no_shot(folder, history, shoot):
    await history.save(a_run(PLAN, "pp", "pp", number=9, age=1))
    record = (await shoot({"1-1": [("home", b"A", "new")]})).model_copy(update={"regressed": True})
    await history.save(record)
    assert await history.previous(series_named("previous:", PLAN)) != record.id
    assert (await approve(folder, history, record, Approval(as_reference=True))).promoted
    assert await history.previous(series_named("previous:", PLAN)) == record.id
    assert await baselines(folder) == {}


async def test_accepting_a_run_that_a_later_one_has_overtaken_says_so(folder, history):
    await history.save(a_run(PLAN, "pp", "pp", number=2))
    approved = await approve(folder, history, a_run(PLAN, "pp", "pp", age=1), Approval(as_reference=True))
    assert approved.skipped == [
        "run 000000000001 is accepted, but `previous` names the later run 000000000002"
    ]


async def test_what_cannot_be_approved_is_refused_with_the_remedy(folder, history):
    record = a_run(PLAN, "pc", "cc", status="cancelled")
    with pytest.raises(UsageError, match="--resume 000000000001"):
        await approve(folder, history, record, Approval(as_reference=True))
    with pytest.raises(UsageError, match="leave out -k"):
        await approve(folder, history, record, Approval(as_reference=True, keyword="home"))
    await folder.save(layout.order(record.id), an_order())
    with pytest.raises(UsageError, match="has not ended"):
        await approve(folder, history, record, Approval())
