"""The loop: look at the page, ask the model for a move, make it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping

from evalfarm.core.models import Model, open_model
from evalfarm.core.models.material import mark
from evalfarm.core.models.model import Part
from evalfarm.core.models.pictures import Picture, fit
from evalfarm.core.models.providers import grid_of
from evalfarm.core.records.capture import JourneyStep
from evalfarm.errors import CaptureFailed
from evalfarm.usage import Usage
from evalfarm_capture.controls import Controls
from evalfarm_capture.devtools import Refused
from evalfarm_capture.journeys.eyes import look
from evalfarm_capture.journeys.hands import Hands
from evalfarm_capture.journeys.keys import chord
from evalfarm_capture.journeys.moves import Move, move_within
from evalfarm_capture.journeys.texts import read
from evalfarm_capture.journeys.view import View

MAX_STEPS = 32
MAX_MOVES_WITHOUT_EFFECT = 5

_MAX_REASONING_LENGTH = 1000


@contextlib.asynccontextmanager
async def open_journey(
    controls: Controls, model: str, environ: Mapping[str, str]
) -> AsyncIterator["Journey"]:
    unspent: list[Usage] = []
    async with open_model(model, environ, unspent.append) as opened:
        yield Journey(controls, opened, unspent)


class Journey:
    def __init__(self, controls: Controls, model: Model, unspent: list[Usage]) -> None:
        self._controls = controls
        self._hands = Hands(controls)
        self._model = model
        self._unspent = unspent

    async def reach(self, goal: str) -> None:
        """Raises `CaptureFailed` if the journey gets stuck, and `ModelFailed` if the model fails."""
        history: list[str] = []
        before: tuple[float, bytes] | None = None
        without_effect = 0
        for _ in range(MAX_STEPS):
            view, png = await look(self._controls, self._model.provider)
            now = view.region.y, png
            without_effect = without_effect + 1 if now == before else 0
            before = now
            if without_effect == MAX_MOVES_WITHOUT_EFFECT:
                raise _stuck(goal, f"{MAX_MOVES_WITHOUT_EFFECT} moves in a row had no effect")
            if without_effect:
                history[-1] += " (no effect)"

            move = await self._decide(goal, history, view, png)
            if move.action == "done":
                return
            history.append(f"{len(history) + 1}. {move.model_dump_json(exclude_none=True)}")
            # A page that navigates in mid-move refuses the rest. The next picture shows where it went.
            with contextlib.suppress(Refused):
                await self._make(move, view)
            await self._controls.settle()
        raise _stuck(goal, f"it was not reached in {MAX_STEPS} steps")

    async def _decide(self, goal: str, history: list[str], view: View, png: bytes) -> Move:
        with self._controls.paused():
            picture = await asyncio.to_thread(fit, png, self._model.provider)
            move = await self._ask(goal, history, view, picture)
            step = JourneyStep(
                goal=goal,
                action=move.action,
                detail=move.detail,
                reasoning=move.explanation[:_MAX_REASONING_LENGTH],
                picture_path=await self._controls.store_picture(png),
                point=move.point,
                end_point=move.end_point,
            )
        self._controls.steps.append(step)
        return move

    async def _ask(self, goal: str, history: list[str], view: View, picture: Picture) -> Move:
        grid = grid_of(self._model.name)
        width, height = (grid, grid) if grid else (picture.width, picture.height)
        units = f"on a scale of 0 to {grid} on each axis" if grid else "in the picture's pixels"
        parts: list[Part] = [
            f"The goal: {goal}",
            *mark({"Your moves so far": "\n".join(history)}, self._model.provider.max_characters).values(),
            picture,
            f"This is the page now. {view.describe()} Give points {units}: x from 0 at the left to {width} "
            f"at the right, and y from 0 at the top to {height} at the bottom.",
        ]
        try:
            return await self._model.ask(read("prompt.md"), parts, move_within(width, height))
        finally:
            while self._unspent:
                await self._controls.spend(self._unspent.pop())

    async def _make(self, move: Move, view: View) -> None:
        point, end = (view.locate(place) if place else None for place in (move.point, move.end_point))
        match move.action:
            case "click" if point:
                await self._hands.click(point)
            case "hover" if point:
                await self._hands.hover(point)
            case "drag" if point and end:
                await self._hands.drag(point, end)
            case "scroll":
                await self._hands.scroll(point, *view.scroll(move))
            case "key":
                await self._hands.press(chord(move.detail))
            case "type":
                if point:
                    await self._hands.click(point)
                await self._hands.type(move.detail)


def _stuck(goal: str, why: str) -> CaptureFailed:
    return CaptureFailed(f'the journey got stuck on the goal "{goal}": {why}')
