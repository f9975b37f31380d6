"""Screenshots as the parts of a request: tiled, and labelled by position."""

import asyncio
from collections.abc import Sequence

from evalfarm.core.models.model import Part
from evalfarm.core.models.pictures import Picture, size_of, tile, tile_boxes
from evalfarm.core.models.providers import Provider
from evalfarm.core.records.artifact import Artifact
from evalfarm.errors import UsageError

#: In one request, counting tiles.
MAX_PICTURES = 100

Tiles = list[Picture]


def choose(taken: Sequence[Artifact], wanted: Sequence[str] | bool) -> list[Artifact]:
    """The screenshots that `artifacts=` names, in its order; all of them for `True`."""
    if isinstance(wanted, bool):
        return list(taken) if wanted else []
    by_name = {shot.name: shot for shot in taken}
    if missing := [name for name in wanted if name not in by_name]:
        has = ", ".join(f'"{name}"' for name in by_name) or "none"
        raise UsageError(
            f'`artifacts` names "{missing[0]}", but the attempt has no such capture; it has {has}'
        )
    return [by_name[name] for name in dict.fromkeys(wanted)]


async def tile_all(pngs: Sequence[bytes], provider: Provider) -> list[Tiles]:
    """Each screenshot's tiles. Too many for one request are refused before any is decoded."""

    def work() -> list[Tiles]:
        count = sum(len(tile_boxes(*size_of(png), provider)) for png in pngs)
        if count > MAX_PICTURES:
            raise UsageError(
                f"these screenshots come to {count} pictures once they are tiled, and a model can be shown "
                f"{MAX_PICTURES}; name fewer captures in `artifacts`, or capture less of the page"
            )
        return [tile(png, provider) for png in pngs]

    return await asyncio.to_thread(work)


def labelled(shots: Sequence[Tiles], prefix: str, names: Sequence[str] = ()) -> list[Part]:
    """Puts a label such as "Screenshot 1 of 2, tile 3 of 4:" before each picture."""
    parts: list[Part] = []
    for index, tiles in enumerate(shots):
        label = f"{prefix} {index + 1} of {len(shots)}" + (f' ("{names[index]}")' if names else "")
        for number, picture in enumerate(tiles, 1):
            parts += [f"{label}, tile {number} of {len(tiles)}:" if len(tiles) > 1 else f"{label}:", picture]
    return parts
