"""The leading scheduler's side of the ledger. Every change does nothing once the lead is lost."""

import json
import logging
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from pydantic import ValidationError

from evalfarm.core.api import Capacity
from evalfarm.core.events import Event
from evalfarm.core.jobs import Job, Report
from evalfarm.core.ledger.link import LUA, Argument, Link
from evalfarm.errors import EvalfarmError
from evalfarm.usage import Usage

_log = logging.getLogger(__name__)


class LeadLost(EvalfarmError):
    """Another scheduler leads now, or Redis no longer holds what this one put there."""


@dataclass(frozen=True)
class Ending:
    """A try that is over and has not been settled."""

    run: str
    job: str
    try_id: str
    spent: Usage
    #: None if its lease ran out, or its report cannot be read.
    report: Report | None


@dataclass(frozen=True)
class Survey:
    #: Each run in progress, and whether it has been cancelled.
    runs: dict[str, bool]
    endings: list[Ending]
    workers: Capacity
    in_flight: int


class Lead:
    """No call waits out an outage: after one, the leader must read the ledger afresh."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._token = secrets.token_hex(8)

    async def take(self) -> bool:
        return await self._wish("take")

    async def keep(self) -> None:
        if not await self._wish("keep"):
            raise LeadLost("the lead was lost")

    async def leave(self) -> None:
        await self._wish("leave")

    async def in_flight(self) -> list[str]:
        """The keys of the jobs that are queued, leased or reported."""
        return [key.decode() for key in chain(*await self._do("in_flight"))]

    async def survey(self, *, expire_leases: bool) -> Survey:
        runs, reports, (count, slots, busy, queued), in_flight = await self._do("survey", int(expire_leases))
        endings = []
        for key, try_id, spent, report in reports:
            run, job = key.decode().split("/", 1)
            endings.append(Ending(run, job, try_id.decode(), _usage(spent), _report(report)))
        workers = Capacity(count=count, slots=slots, busy=busy, queued=queued)
        return Survey({run.decode(): bool(cancelled) for run, cancelled in runs}, endings, workers, in_flight)

    async def release(self, jobs: Sequence[Job]) -> None:
        await self._do("release", *chain.from_iterable((job.key, job.model_dump_json()) for job in jobs))

    async def withdraw(self, run: str) -> list[str]:
        """Takes back the run's unclaimed jobs, and gives their ids."""
        return [key.decode().split("/", 1)[1] for key in await self._do("withdraw", run)]

    async def unheard(self, after_seconds: float) -> list[str]:
        """The keys of the jobs that need their message sent again."""
        return [key.decode() for key in await self._do("unheard", round(after_seconds * 1000))]

    async def leased_tries(self) -> set[str]:
        return {try_id.decode() for _, try_id in await self._do("leased", "try")}

    async def spending(self) -> dict[str, Usage]:
        """What the running tries have spent so far, by run."""
        totals: dict[str, Usage] = {}
        for key, spent in await self._do("leased", "spent"):
            run = key.decode().split("/")[0]
            totals[run] = totals.get(run, Usage()) + _usage(spent)
        return totals

    async def settle(self, run: str, file: str, reports: Sequence[tuple[Report, Event | None]]) -> None:
        """Takes in a file of the journal: frees its jobs and announces its events."""
        fields = (
            (f"{run}/{report.job}", report.try_id, report.model_dump_json(), _encode(event))
            for report, event in reports
        )
        await self._do("settle", run, file, *chain.from_iterable(fields))

    async def open_run(self, run: str, *, restored: bool, pins: Mapping[str, str]) -> None:
        epoch = secrets.token_hex(4) + ("+" if restored else "")
        await self._do("open_run", run, epoch, *chain(*pins.items()))

    async def announce(self, run: str, event: Event) -> None:
        await self._do("note", run, _encode(event))

    async def close_run(self, run: str, event: Event | None) -> None:
        await self._do("close_run", run, _encode(event), round(self._link.settings.event_linger * 1000))

    async def _wish(self, wish: str) -> bool:
        return bool(
            await self._link.script_once(LUA / "lead.lua", self._token, wish, self._link.lease_ms // 2)
        )

    async def _do(self, script: str, *arguments: Argument) -> Any:
        answer = await self._link.script_once(LUA / f"{script}.lua", self._token, *arguments)
        if answer is None:
            raise LeadLost("the lead was lost")
        return answer


def _report(data: bytes) -> Report | None:
    """One that cannot be read, such as a newer worker's, costs its own try and must not stop dispatch."""
    try:
        return Report.model_validate_json(data) if data else None
    except ValidationError as error:
        _log.warning("a worker's report cannot be read: %s", error.errors(include_input=False)[0])
        return None


def _usage(spent: bytes) -> Usage:
    return Usage(**json.loads(spent or b"{}"))


def _encode(event: Event | None) -> str:
    return event.model_dump_json() if event else ""
