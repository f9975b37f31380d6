"""The worker's side of a shot's ticket.

A ticket is one hash, `shot:<id>`: `job`, `audience` (the worker's bell), `seal` (its public key), `opened`,
`holder` (the claim of a node), `beats` (its renewals), `cleared` (the journey may send input), and the sealed
reports under 1, 2, and so on.
It lives for as long as the worker looks at it. Once it is gone, nothing that a node does counts.
"""

import contextlib
import secrets
from dataclasses import dataclass
from pathlib import Path

from evalfarm.core.errors import LedgerDown
from evalfarm.core.ledger.link import Link
from evalfarm.core.shots.job import ShotJob
from evalfarm.core.shots.reports import REPORT, Report
from evalfarm.core.shots.seals import Opener

LUA = Path(__file__).with_name("lua")


@dataclass(frozen=True)
class Sighting:
    holder: str | None
    beats: int
    #: The reports that no earlier sighting had.
    reports: list[Report]


class Ticket:
    def __init__(self, link: Link) -> None:
        self.id = secrets.token_hex(12)
        self._link = link
        self._opener = Opener()
        self._read = 0
        self._life_ms = link.lease_ms + round(link.settings.patience * 1000)

    async def open(self, job: ShotJob, audience: str) -> None:
        fields = job.model_dump_json(), audience, self._opener.public_key
        await self._link.script(LUA / "open.lua", self.id, *fields, self._life_ms)

    async def look(self) -> Sighting | None:
        """None if the ticket is gone. It does not wait out an outage."""
        found = await self._link.script_once(LUA / "look.lua", self.id, self._read, self._life_ms)
        if not found:
            return None
        holder, beats, *reports = found
        self._read += len(reports)
        opened = [REPORT.validate_json(self._opener.open(sealed)) for sealed in reports]
        return Sighting(holder.decode() or None, int(beats), opened)

    async def clear_for_input(self) -> None:
        await self._link.script(LUA / "clear.lua", self.id)

    async def close(self) -> None:
        with contextlib.suppress(LedgerDown):  # then it expires
            await self._link.script_once(LUA / "close.lua", self.id)
