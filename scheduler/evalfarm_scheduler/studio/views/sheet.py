"""The contact sheet: a tile for each screenshot, and one for each attempt that has none to show."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptOutline
from evalfarm.core.records.run import RunOutline


class Tile(NamedTuple):
    attempt: AttemptOutline
    shot: Artifact | None


@dataclass(frozen=True)
class Strip:
    """The tiles of one eval."""

    eval: str
    tiles: list[Tile]
    #: Which of `agent`, `environment` and `case` tell its attempts apart.
    varying: list[str]

    @property
    def has_pictures(self) -> bool:
        return any(tile.shot and tile.shot.kept for tile in self.tiles)

    def caption(self, attempt: AttemptOutline) -> str:
        return " · ".join(getattr(attempt, name) for name in self.varying)


def tiles_of(attempts: Iterable[AttemptOutline], shot: str = "") -> list[Tile]:
    tiles = []
    for attempt in attempts:
        shots = [artifact for artifact in attempt.artifacts if shot in ("", artifact.name)]
        kept = [artifact for artifact in shots if artifact.kept]
        tiles += [Tile(attempt, each) for each in kept or shots[:1]] or [Tile(attempt, None)]
    return tiles


def strips_of(record: RunOutline, tiles: Iterable[Tile]) -> list[Strip]:
    pools = defaultdict(list)
    for pool in record.pools:
        pools[pool.eval].append(pool)
    strips = []
    for name, own in groupby(tiles, lambda tile: tile.attempt.eval):
        varying = [
            part
            for part in ("agent", "environment")
            if len({getattr(pool, part) for pool in pools[name]}) > 1
        ]
        strips.append(Strip(name, list(own), varying + ["case"] * any(pool.cases for pool in pools[name])))
    return strips
