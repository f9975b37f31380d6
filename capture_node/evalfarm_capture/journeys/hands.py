"""Real input events, aimed at places on the page. A phone's pointer is a finger."""

import math

from evalfarm_capture.controls import Controls
from evalfarm_capture.journeys.eyes import measure
from evalfarm_capture.journeys.keys import MODIFIERS, Key, key_for
from evalfarm_capture.journeys.texts import call
from evalfarm_capture.journeys.view import Point

#: Pages tell a drag from a click by the moves in between.
_DRAG_STEPS = 10
_DRAG_START_PIXELS = 8
#: The most UTF-16 that a key event can carry is one unit.
_LAST_KEY_CHARACTER = "\uffff"


class Hands:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls

    async def hover(self, point: Point) -> None:
        await self._mouse("mouseMoved", await self._reveal(point))

    async def click(self, point: Point) -> None:
        place = await self._reveal(point)
        await self._press(place)
        await self._release(place)

    async def drag(self, start: Point, end: Point) -> None:
        await self._reveal(start, end)
        await self._press(origin := await self._reveal(start))
        # A drag must have begun before the page scrolls under it.
        share = min(1, _DRAG_START_PIXELS / (math.dist(start, end) or 1))
        await self._pull((origin[0] + (end[0] - start[0]) * share, origin[1] + (end[1] - start[1]) * share))
        x, y = target = await self._reveal(end)
        for step in range(1, _DRAG_STEPS + 1):
            share = step / _DRAG_STEPS
            await self._pull((origin[0] + (x - origin[0]) * share, origin[1] + (y - origin[1]) * share))
        # The browser drops only on what it has dragged over since it entered.
        await self._pull(target)
        await self._release(target)

    async def scroll(self, point: Point | None, across: float, down: float) -> None:
        """Turns the wheel over a point, or over the middle of the window."""
        window = (await measure(self._controls)).window
        place = await self._reveal(point) if point else (window.width / 2, window.height / 2)
        await self._mouse("mouseMoved", place)
        await self._mouse("mouseWheel", place, deltaX=across, deltaY=down)

    async def type(self, text: str) -> None:
        for character in text.replace("\r\n", "\n"):
            if character > _LAST_KEY_CHARACTER:
                await self._send("Input.insertText", text=character)
            else:
                await self.press([key_for(character)])
        # The open list of a dropdown is in no picture, and the next one may close it and undo the choice.
        if await self._controls.evaluate("!!document.querySelector(':is(select:open)')"):
            await self.press([key_for("Enter")])

    async def press(self, keys: list[Key]) -> None:
        """Holds the keys down in order, then lets them go."""
        held = MODIFIERS["Shift"] if keys[-1].needs_shift else 0
        for key in keys:
            held |= MODIFIERS.get(key.key, 0)
            text = "" if held & ~MODIFIERS["Shift"] else key.text
            await self._key("keyDown" if text else "rawKeyDown", key, held, text=text)
        for key in reversed(keys):
            held &= ~MODIFIERS.get(key.key, 0)
            await self._key("keyUp", key, held)

    async def _reveal(self, point: Point, *others: Point) -> Point:
        """Scrolls to the points if they are out of sight, and gives the first one's place in the window."""
        heights = [y for _, y in (point, *others)]
        await self._controls.evaluate(call("reveal.js", min(heights), max(heights)))
        window = (await measure(self._controls)).window
        return point[0] - window.x, point[1] - window.y

    async def _press(self, place: Point) -> None:
        if self._controls.viewport.mobile:
            await self._touch("touchStart", place)
        else:
            await self._mouse("mouseMoved", place)
            await self._mouse("mousePressed", place, button="left", buttons=1, clickCount=1)

    async def _pull(self, place: Point) -> None:
        if self._controls.viewport.mobile:
            await self._touch("touchMove", place)
        else:
            await self._mouse("mouseMoved", place, button="left", buttons=1)

    async def _release(self, place: Point) -> None:
        if self._controls.viewport.mobile:
            await self._touch("touchEnd")
        else:
            await self._mouse("mouseReleased", place, button="left", clickCount=1)

    async def _mouse(self, kind: str, place: Point, **more: object) -> None:
        await self._send("Input.dispatchMouseEvent", type=kind, x=place[0], y=place[1], **more)

    async def _touch(self, kind: str, *places: Point) -> None:
        await self._send(
            "Input.dispatchTouchEvent", type=kind, touchPoints=[{"x": x, "y": y} for x, y in places]
        )

    async def _key(self, kind: str, key: Key, held: int, **more: object) -> None:
        fields = {"key": key.key, "code": key.code, "windowsVirtualKeyCode": key.number, "modifiers": held}
        await self._send("Input.dispatchKeyEvent", type=kind, **fields, **more)

    async def _send(self, method: str, **params: object) -> None:
        await self._controls.about_to_send_input()
        await self._controls.send(method, params)
