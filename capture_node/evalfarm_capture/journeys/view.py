"""The part of the page that the model is shown, and the way back from its picture to CSS pixels."""

from dataclasses import dataclass
from typing import Self

from evalfarm.core.models.pictures import MAX_SIDE, tallest
from evalfarm.core.models.providers import Provider
from evalfarm_capture.controls import Region
from evalfarm_capture.journeys.moves import Fraction, Move

#: A page that would have to shrink further than this is shown a window at a time.
_LEGIBLE_SCALE = 0.5
#: A scroll with no distance keeps the rest of the picture in sight.
_SCROLL_SHARE = 0.85

#: A place on the page, in CSS pixels from its top left corner.
Point = tuple[float, float]


@dataclass(frozen=True)
class Layout:
    #: The browser's window, as it is scrolled.
    window: Region
    page_height: float


@dataclass(frozen=True)
class View:
    region: Region
    layout: Layout

    @classmethod
    def of(cls, layout: Layout, provider: Provider) -> Self:
        """The whole page if that stays legible; else as much as does, from where it is scrolled to."""
        window = layout.window
        legible = tallest(window.width, min(_LEGIBLE_SCALE, MAX_SIDE / window.width), provider)
        height = max(window.height, min(layout.page_height, legible))
        top = max(0, min(window.y, layout.page_height - height))
        return cls(Region(window.x, top, window.width, height), layout)

    @property
    def is_whole(self) -> bool:
        return self.region.height >= self.layout.page_height

    def locate(self, fraction: Fraction) -> Point:
        # The picture's far edges lie just outside it.
        x, y = (
            min(share * length, length - 1)
            for share, length in zip(fraction, (self.region.width, self.region.height), strict=True)
        )
        return self.region.x + x, self.region.y + y

    def scroll(self, move: Move) -> tuple[float, float]:
        """How far a scroll goes across and down, in CSS pixels."""
        sideways = move.direction in ("left", "right")
        length = self.region.width if sideways else self.region.height
        if move.distance:
            distance = abs(move.distance) / move.extent[0 if sideways else 1] * length
        else:
            # On a page that is all in sight, scrolling serves what loads as it enters the window.
            distance = _SCROLL_SHARE * (
                self.layout.window.height if self.is_whole and not sideways else length
            )
        distance *= -1 if move.direction in ("left", "up") else 1
        return (distance, 0) if sideways else (0, distance)

    def describe(self) -> str:
        if self.is_whole:
            return "It shows the whole page."
        above, below = self.region.y, self.layout.page_height - self.region.y - self.region.height
        return (
            f"It shows part of a tall page: there are {above / self.region.height:.1f} such pictures above "
            f"and {below / self.region.height:.1f} below. Scroll to see them."
        )
