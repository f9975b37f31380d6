"""How two PNGs differ: in how many pixels, and where.

This runs as a program, since blazediff holds the interpreter's lock, and a tall page takes it a second.
It is given a folder with `approved.png` and `shot.png`, adds `diff.png`, and prints the figures as JSON.
"""

import json
import sys
from pathlib import Path

import blazediff  # type: ignore[import-untyped]
from PIL import Image, ImageChops

#: Changes that lie within about this many pixels of each other are one region.
_CELL = 16
MAX_REGIONS = 100
_RED = (255, 0, 0)

Box = tuple[int, int, int, int]


def compare(folder: Path, color_tolerance: float, ignore_antialiasing: bool) -> dict[str, object]:
    """Where the sizes differ, every pixel that only one of the two has counts as changed."""
    paths = [folder / "approved.png", folder / "shot.png"]
    approved, shot = pictures = [Image.open(path).convert("RGB") for path in paths]
    shared = (0, 0, min(approved.width, shot.width), min(approved.height, shot.height))
    changed = Image.new("L", (max(approved.width, shot.width), max(approved.height, shot.height)))
    for picture, path in zip(pictures, paths, strict=True):
        changed.paste(255, (0, 0, *picture.size))
        if picture.size != shared[2:]:
            picture.crop(shared).save(path, compress_level=1)

    marks = folder / "marks.png"
    found = blazediff.compare(
        *map(str, [*paths, marks]),
        threshold=color_tolerance,
        antialiasing=ignore_antialiasing,
        diff_mask=True,
    )
    changed.paste(_marked_red(marks) if found.diff_count else 0, shared)
    pixels = changed.histogram()[255]
    if pixels:
        _draw(shot, changed).save(folder / "diff.png", compress_level=3)
    return {
        "changed_pixels": pixels,
        "changed_percent": 100 * pixels / (changed.width * changed.height),
        "regions": [
            {"x": left, "y": top, "width": right - left, "height": bottom - top}
            for left, top, right, bottom in _regions(changed)
        ],
    }


def _marked_red(marks: Path) -> Image.Image:
    """blazediff marks a change in red, and mere antialiasing in yellow."""
    red, green, *_ = Image.open(marks).split()
    return ImageChops.subtract(red, green)


def _regions(changed: Image.Image) -> list[Box]:
    """The boxes around groups of changed pixels: the largest, from the top down."""
    # Averaging in two steps of four keeps a lone pixel from rounding to nothing.
    grid = changed.reduce(4).point(lambda value: 255 * (value > 0)).reduce(_CELL // 4)
    cells = {divmod(index, grid.width) for index, value in enumerate(grid.tobytes()) if value}
    boxes: list[Box] = []
    while cells:
        group = [cells.pop()]
        for row, column in group:
            around = {(row + down, column + across) for down in (-1, 0, 1) for across in (-1, 0, 1)} & cells
            cells -= around
            group += around
        rows, columns = zip(*group, strict=True)
        left, top = min(columns) * _CELL, min(rows) * _CELL
        tight = changed.crop((left, top, (max(columns) + 1) * _CELL, (max(rows) + 1) * _CELL)).getbbox()
        assert tight
        boxes.append((left + tight[0], top + tight[1], left + tight[2], top + tight[3]))
    largest = sorted(boxes, key=lambda box: ((box[2] - box[0]) * (box[3] - box[1]), box), reverse=True)
    return sorted(largest[:MAX_REGIONS], key=lambda box: (box[1], box[0]))


def _draw(shot: Image.Image, changed: Image.Image) -> Image.Image:
    """The new shot, faded, with the changed pixels in red. A palette leaves a third as much to compress."""
    picture = Image.new("L", changed.size, "white")
    picture.paste(shot.convert("L").point(lambda value: 191 + value // 4))
    picture.paste(0, mask=changed)
    picture.putpalette([*_RED, *(grey for grey in range(1, 256) for _ in "RGB")])
    return picture


if __name__ == "__main__":
    Image.MAX_IMAGE_PIXELS = None  # Pillow takes a wide full page for an attack
    print(json.dumps(compare(Path(sys.argv[1]), *json.loads(sys.argv[2]))))
