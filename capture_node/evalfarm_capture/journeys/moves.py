"""What the model may answer."""

from functools import lru_cache
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from evalfarm_capture.journeys.keys import chord

MAX_TYPED_CHARACTERS = 2000

#: A place in a picture, as fractions of its width and height.
Fraction = tuple[float, float]

_NEEDS = {
    "click": ("x", "y"),
    "hover": ("x", "y"),
    "drag": ("x", "y", "end_x", "end_y"),
    "type": ("text",),
    "key": ("text",),
    "scroll": ("direction",),
    "done": (),
}


class Move(BaseModel):
    """The next move."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    #: The greatest `x` and `y`: the picture's size, or the model's own scale.
    extent: ClassVar[tuple[int, int]]

    explanation: str = Field(description="What you see and why this move, in a sentence or two.")
    action: Literal["click", "type", "key", "scroll", "drag", "hover", "done"]
    x: float | None = None
    y: float | None = None
    end_x: float | None = None
    end_y: float | None = None
    text: str | None = Field(default=None, description="The text to type, or the key to press.")
    direction: Literal["up", "down", "left", "right"] | None = None
    distance: float | None = Field(default=None, description="How far to scroll, in the units of x and y.")

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if missing := [name for name in _NEEDS[self.action] if getattr(self, name) in (None, "")]:
            raise ValueError(f"{self.action} needs {' and '.join(missing)}")
        if any(not (0 <= x <= 1 and 0 <= y <= 1) for x, y in filter(None, (self.point, self.end_point))):
            raise ValueError(f"x must be from 0 to {self.extent[0]}, and y from 0 to {self.extent[1]}")
        if self.action == "key":
            chord(self.text or "")
        if self.action == "type" and len(self.text or "") > MAX_TYPED_CHARACTERS:
            raise ValueError(f"one move can type {MAX_TYPED_CHARACTERS} characters")
        return self

    @property
    def point(self) -> Fraction | None:
        return None if self.action in ("key", "done") else self._fraction(self.x, self.y)

    @property
    def end_point(self) -> Fraction | None:
        return self._fraction(self.end_x, self.end_y) if self.action == "drag" else None

    @property
    def detail(self) -> str:
        return {"type": self.text, "key": self.text, "scroll": self.direction}.get(self.action) or ""

    def _fraction(self, x: float | None, y: float | None) -> Fraction | None:
        return None if x is None or y is None else (x / self.extent[0], y / self.extent[1])


@lru_cache(maxsize=64)
def move_within(width: int, height: int) -> type[Move]:
    """The moves whose points go up to `width` and `height`."""

    class NextMove(Move):
        """The next move."""

        extent = (width, height)

    return NextMove
