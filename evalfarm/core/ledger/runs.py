"""What any scheduler, leading or not, does with the runs in progress."""

from dataclasses import dataclass

from evalfarm.core.jobs import Report
from evalfarm.core.ledger.link import LUA, Link

_EVENTS_PER_READ = 500
_REPORTS_PER_READ = 2000


@dataclass(frozen=True)
class Cursor:
    """A place in a run's events. Numbers start again in each epoch: after a resume, or a wipe of Redis."""

    epoch: str = ""
    number: int = 0

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        """What is not a cursor means the start."""
        epoch, _, number = text.rpartition("-")
        return (
            cls(epoch, int(number)) if number.isascii() and number.isdigit() and len(number) < 16 else cls()
        )

    def __str__(self) -> str:
        return f"{self.epoch}-{self.number}"


@dataclass(frozen=True)
class EventPage:
    in_progress: bool
    #: Empty until the leader has taken the run up, and again once its events are gone.
    epoch: str
    #: Each event's number and JSON.
    events: list[tuple[int, bytes]]

    @property
    def restored(self) -> bool:
        """Some attempts ended before this epoch began, so its events alone are not the whole story."""
        return self.epoch.endswith("+")


class OpenRuns:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def admit(self, run: str) -> None:
        await self._link.script(LUA / "admit.lua", run)

    async def cancel(self, run: str) -> None:
        await self._link.script(LUA / "cancel.lua", run)

    async def ids(self) -> set[str]:
        runs = await self._link.once(lambda: self._link.redis.smembers(f"{self._link.prefix}runs"))
        return {_text(run) for run in runs}

    async def events(self, run: str, after: Cursor) -> EventPage:
        in_progress, epoch, entries = await self._link.script_once(
            LUA / "read_events.lua", run, after.epoch, after.number, _EVENTS_PER_READ
        )
        events = [(int(number.removeprefix(b"0-")), fields[1]) for number, fields in entries]
        return EventPage(bool(in_progress), epoch.decode(), events)

    async def epoch(self, run: str) -> str:
        epoch = await self._link.once(lambda: self._link.redis.get(self._key(run, "epoch")))
        return _text(epoch or "")

    async def journal_files(self, run: str) -> set[str]:
        """The files of the journal that have been settled."""
        files = await self._link.once(lambda: self._link.redis.smembers(self._key(run, "journal")))
        return {_text(file) for file in files}

    async def reports(self, run: str, skip: int = 0) -> list[Report]:
        """The settled reports, in order."""
        reports: list[Report] = []

        async def read() -> list[bytes | str]:
            start = skip + len(reports)
            return await self._link.redis.lrange(
                self._key(run, "reports"), start, start + _REPORTS_PER_READ - 1
            )

        while True:
            page = await self._link.once(read)
            reports += map(Report.model_validate_json, page)
            if len(page) < _REPORTS_PER_READ:
                return reports

    def _key(self, run: str, name: str) -> str:
        return f"{self._link.prefix}run:{run}:{name}"


def _text(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else value
