"""Screenshots at sizes that providers take as they are, so that text stays legible and points stay true."""

import io
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalfarm.core.models.providers import Provider

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 1568
MAX_PIXELS = 1_150_000

#: A screenshot that would have to shrink further than this is tiled.
_LEGIBLE_SCALE = 0.7
#: Neighbouring tiles share this many pixels, so that a line of text cut by one is whole in the next.
_OVERLAP = 64
#: Photographs are sent as JPEG, since providers limit the size of a request.
_MAX_PNG_BYTES = 400_000

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Picture:
    data: bytes
    media_type: str
    width: int
    height: int


def scale_to_fit(width: float, height: float, provider: Provider) -> float:
    """How much a picture must shrink for the provider to leave it alone. At most 1."""
    return min(
        1,
        MAX_SIDE / max(width, height),
        math.sqrt(MAX_PIXELS / (width * height)),
        (provider.max_short_side or math.inf) / min(width, height),
    )


def tallest(width: float, scale: float, provider: Provider) -> int:
    """The most rows of a picture this wide that fit the provider after shrinking by `scale`."""
    shrunk = width * scale
    limit = provider.max_short_side
    return int(min(MAX_SIDE, MAX_PIXELS / shrunk, limit if limit and shrunk > limit else math.inf) / scale)


def tile_boxes(width: int, height: int, provider: Provider) -> list[Box]:
    """Boxes that cover a screenshot, row by row, each of which stays legible once it is fitted."""
    if scale_to_fit(width, height, provider) >= _LEGIBLE_SCALE:
        return [(0, 0, width, height)]
    columns = _spans(width, int(MAX_SIDE / _LEGIBLE_SCALE))
    widest = max(right - left for left, right in columns)
    rows = _spans(height, tallest(widest, min(1, MAX_SIDE / widest), provider))
    return [(left, top, right, bottom) for top, bottom in rows for left, right in columns]


def _spans(length: int, longest: int) -> list[tuple[int, int]]:
    """The fewest overlapping stretches of equal length that cover `length`."""
    count = max(1, math.ceil((length - _OVERLAP) / (longest - _OVERLAP)))
    step = (length - _OVERLAP) / count
    return [(round(index * step), round((index + 1) * step) + _OVERLAP) for index in range(count)]


def size_of(png: bytes) -> tuple[int, int]:
    return _open(png).size


def fit(png: bytes, provider: Provider) -> Picture:
    """The whole screenshot as one picture. It blocks."""
    return _fitted(_open(png), provider)


def tile(png: bytes, provider: Provider) -> list[Picture]:
    """The screenshot as legible pictures, from left to right and top to bottom. It blocks."""
    image = _open(png)
    return [_fitted(image.crop(box), provider) for box in tile_boxes(*image.size, provider)]


def _open(png: bytes) -> "Image":
    # `Image.open` would take the farm's own tallest shots for decompression bombs.
    from PIL.PngImagePlugin import PngImageFile

    return PngImageFile(io.BytesIO(png))


def _fitted(image: "Image", provider: Provider) -> Picture:
    from PIL.Image import Resampling

    scale = scale_to_fit(*image.size, provider)
    width, height = (max(1, int(side * scale)) for side in image.size)
    image = image.convert("RGB").resize((width, height), Resampling.LANCZOS)
    image.save(encoded := io.BytesIO(), "PNG", compress_level=3)
    if encoded.tell() <= _MAX_PNG_BYTES:
        return Picture(encoded.getvalue(), "image/png", width, height)
    image.save(encoded := io.BytesIO(), "JPEG", quality=85)
    return Picture(encoded.getvalue(), "image/jpeg", width, height)
