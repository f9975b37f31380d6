import json
from types import SimpleNamespace

import pytest

from evalfarm.core import layout
from evalfarm.core.errors import StoreDown
from evalfarm.core.jobs import Job
from evalfarm.core.plan import Plan, QuestionSpec
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import DIFF_PATH, TRANSCRIPT_PATH, AttemptRecord
from evalfarm.core.records.questions import Pair
from evalfarm.core.settings import Settings
from evalfarm.core.store.folder import FolderStore
from evalfarm_worker.judging import ask_pair
from evalfarm_worker.lease import Lease
from tests.models.pngs import BLUE, GREEN, RED, png
from tests.models.protocols import INPUT_TOKENS
from tests.models.stand_in import MODELS, Refusal, in_turn

RUN = "run-1"
PLAN = Plan.model_validate(
    {
        "project": "p",
        "bundle": "0" * 64,
        "evals": [
            {
                "name": "page",
                "file": "page_eval.py",
                "environments": [{"name": "spartan"}, {"name": "lavish"}],
                "options": {"judge": {"model": MODELS[0]}},
            }
        ],
    }
)


def says(winner):
    return {"explanation": f"I pick {winner}.", "winner": winner}


def prefers_green(request):
    return says("A" if request.pictures[0].getpixel((0, 0)) == GREEN else "B")


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path)


@pytest.fixture
async def attempts(store):
    async def attempt(number, arm, colour):
        async def stored(name, path, data):
            await store.put(layout.file(RUN, f"attempts/{arm}", path), data)
            return Artifact.of(name, path, "", data)

        transcript = [
            {"kind": "user", "text": f"Task {number}, for {arm}"},
            {"kind": "assistant", "text": "Pick me"},
        ]
        return AttemptRecord(
            eval="page",
            agent="scribe",
            environment=arm,
            case=None,
            number=1,
            id=f"{number}-1",
            outcome="pass",
            dir=f"attempts/{arm}",
            artifacts=[
                await stored("home", "artifacts/home.png", png(40, 30, colour)),
                await stored(f"{arm}-only", "artifacts/other.png", png(40, 30, BLUE)),
            ],
            files=[
                await stored("transcript", TRANSCRIPT_PATH, json.dumps(transcript).encode()),
                await stored("changes", DIFF_PATH, f"+line {number} of {arm.upper()}\nby Scribe".encode()),
            ],
        )

    return [await attempt(1, "spartan", RED), await attempt(2, "lavish", GREEN)]


@pytest.fixture
def ask(stand_in, store, attempts):
    async def ask(mind, **question):
        stand_in.mind = mind
        resources = SimpleNamespace(store=store, settings=Settings(environ=stand_in.environ))
        spec = QuestionSpec(
            **{"text": "Which is greener?", "across": "environment", "artifacts": ["home"], **question}
        )
        pair = Pair(id="q1", question=spec, first=attempts[0], second=attempts[1])
        return await ask_pair(resources, Lease(None, Job(run=RUN, id="q1"), "try"), PLAN, pair)

    return ask


@pytest.mark.parametrize("model", MODELS)
async def test_a_model_that_prefers_one_picture_in_both_orders_gives_a_win(ask, stand_in, model):
    answer = await ask(prefers_green, model=model)

    assert (answer.result, answer.first_attempt, answer.second_attempt) == ("second", "1-1", "2-1")
    assert answer.usage.input_tokens == 2 * INPUT_TOKENS
    assert all("Which is greener?" in request.text + request.instructions for request in stand_in.requests)


@pytest.mark.parametrize(
    ("forward", "backward", "result"),
    [
        ("A", "A", "split"),
        ("B", "B", "split"),
        ("A", "B", "first"),
        ("A", "tie", "first"),
        ("tie", "B", "first"),
        ("B", "A", "second"),
        ("B", "tie", "second"),
        ("tie", "A", "second"),
        ("tie", "tie", "tie"),
    ],
)
async def test_a_win_counts_only_when_the_two_orders_do_not_contradict(ask, forward, backward, result):
    answer = await ask(in_turn(says(forward), says(backward)))

    assert (answer.result, answer.reasoning) == (result, [f"I pick {forward}.", f"I pick {backward}."])


async def test_each_side_brings_its_own_task_diff_and_named_captures_by_position(ask, stand_in):
    await ask(prefers_green)

    for request, order in zip(
        stand_in.requests, ([(1, RED), (2, GREEN)], [(2, GREEN), (1, RED)]), strict=True
    ):
        assert len(request.pictures) == 2
        for letter, (number, colour), start in zip("AB", order, (0, 4), strict=True):
            task, diff, label, picture = request.parts[start : start + 4]
            assert f'"Attempt {letter}, task">\nTask {number}, for [name]\n' in task
            assert f"+line {number} of [name]\n" in diff
            assert (label, picture.getpixel((0, 0))) == (f"Attempt {letter}, screenshot 1 of 1:", colour)


async def test_no_name_of_an_arm_an_agent_or_a_capture_reaches_the_model(ask, stand_in):
    await ask(prefers_green, artifacts=True)

    sent = json.dumps([request.body for request in stand_in.requests]).lower()
    assert "attempt b, screenshot 2 of 2" in sent
    assert [word for word in ("spartan", "lavish", "scribe", "home", "pick me") if word in sent] == []


async def test_a_model_that_fails_in_the_second_order_gives_an_error_that_is_paid_for(ask):
    answer = await ask(in_turn(says("A"), Refusal(400, "no more")))

    assert (answer.result, answer.usage.input_tokens) == ("error", INPUT_TOKENS)
    assert "no more" in answer.reasoning[0]


async def test_a_side_that_lacks_a_named_capture_is_an_error_and_costs_nothing(ask, stand_in):
    answer = await ask(prefers_green, artifacts=["spartan-only"])

    assert (answer.result, stand_in.requests) == ("error", [])
    assert 'no such capture; it has "home", "lavish-only"' in answer.reasoning[0]


async def test_files_that_retention_removed_give_an_error(ask, store):
    await store.delete([layout.file(RUN, "attempts/lavish", "artifacts/home.png")])

    assert "history.artifacts" in (await ask(prefers_green)).reasoning[0]


async def test_a_store_that_is_down_is_left_for_the_farm_to_try_again(ask, store, monkeypatch):
    async def down(key):
        raise StoreDown("away")

    monkeypatch.setattr(store, "get", down)

    with pytest.raises(StoreDown):
        await ask(prefers_green)
