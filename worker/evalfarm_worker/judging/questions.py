"""Asks one question about one pair of attempts, in both orders."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evalfarm.core import layout
from evalfarm.core.errors import ModelFailed, SecretMissing
from evalfarm.core.models import Model, open_model, question_model
from evalfarm.core.models.material import mark
from evalfarm.core.models.model import Part
from evalfarm.core.plan import Plan
from evalfarm.core.records.attempt import DIFF_PATH, TRANSCRIPT_PATH, AttemptRecord
from evalfarm.core.records.questions import Answer, Pair
from evalfarm.core.store import NotStored, Store
from evalfarm.errors import UsageError
from evalfarm_worker.judging.anonymity import anonymous
from evalfarm_worker.judging.replies import Preference, Winner, ask_preference
from evalfarm_worker.judging.screenshots import Tiles, choose, labelled, tile_all
from evalfarm_worker.lease import Lease
from evalfarm_worker.resources import Resources

Result = Literal["first", "second", "tie", "split", "error"]

_MAX_REASON_LENGTH = 4000


@dataclass(frozen=True)
class _Side:
    """What an attempt brings. Its files were redacted before they were stored."""

    task: str
    diff: str
    pngs: list[bytes]


async def ask_pair(resources: Resources, lease: Lease, plan: Plan, pair: Pair) -> Answer:
    """A model that fails gives an answer of `error`. A fault of the farm is raised, to be tried again."""
    options = next(spec.options for spec in plan.evals if spec.name == pair.first.eval)
    result: Result = "error"
    try:
        name = question_model(options, pair.question.model)
        sides = [
            await _read(resources.store, lease.job.run, pair, each) for each in (pair.first, pair.second)
        ]
        async with open_model(name, resources.settings.environ, lease.spend) as model:
            forward, backward = await _ask_both_ways(model, pair.question.text, *sides)
        result = combine(forward.winner, backward.winner)
        reasoning = [forward.explanation, backward.explanation]
    except (ModelFailed, SecretMissing, UsageError) as error:
        reasoning = [str(error)]
    except NotStored:
        reasoning = ["the attempts' files are no longer in the store; history.artifacts decides what is kept"]
    return Answer(
        id=pair.id,
        first_attempt=pair.first.id,
        second_attempt=pair.second.id,
        result=result,
        reasoning=[text[:_MAX_REASON_LENGTH].encode(errors="replace").decode() for text in reasoning],
        usage=lease.spent,
    )


def combine(forward: Winner, backward: Winner) -> Result:
    """The result of both orders. The first attempt was A in the forward one, and B in the backward one."""
    first, second = forward == "A" or backward == "B", forward == "B" or backward == "A"
    if first and second:
        return "split"
    return "first" if first else "second" if second else "tie"


async def _read(store: Store, run: str, pair: Pair, attempt: AttemptRecord) -> _Side:
    async def get(path: str) -> bytes:
        return await store.get(layout.file(run, attempt.dir, path))

    stored = {file.path for file in attempt.files}
    entries = json.loads(await get(TRANSCRIPT_PATH)) if TRANSCRIPT_PATH in stored else []
    task = "\n\n".join(entry["text"] for entry in entries if entry["kind"] == "user")
    diff = (await get(DIFF_PATH)).decode(errors="replace") if DIFF_PATH in stored else ""
    pngs = await asyncio.gather(
        *(get(shot.path) for shot in choose(attempt.artifacts, pair.question.artifacts))
    )
    names = [each.agent or "" for each in (pair.first, pair.second)]
    if pair.question.across == "environment":
        names += [pair.first.environment, pair.second.environment]
    return _Side(anonymous(task, names), anonymous(diff, names), pngs)


async def _ask_both_ways(model: Model, question: str, first: _Side, second: _Side) -> list[Preference]:
    tiles = await tile_all([*first.pngs, *second.pngs], model.provider)
    sides = [(first, tiles[: len(first.pngs)]), (second, tiles[len(first.pngs) :])]
    room = model.provider.max_characters // 2
    return [
        await ask_preference(model, question, [*_shown("A", *a, room), *_shown("B", *b, room)])
        for a, b in (sides, sides[::-1])
    ]


def _shown(letter: str, side: _Side, shots: Sequence[Tiles], room: int) -> list[Part]:
    label = f"Attempt {letter}"
    texts = {f"{label}, task": side.task, f"{label}, changes to the workspace": side.diff}
    return [*mark(texts, room).values(), *labelled(shots, f"{label}, screenshot")]
