"""A run's events, as server-sent events. Each `id` is a cursor that the stream can resume from."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Request
from fastapi.responses import StreamingResponse

from evalfarm.core.errors import LedgerDown, StoreDown
from evalfarm.core.events import Ended, Event, Snapshot
from evalfarm.core.ledger.runs import Cursor, EventPage
from evalfarm.core.tasks import first_of, wait_for
from evalfarm_scheduler.api.access import TheFarm, TheRun
from evalfarm_scheduler.farm import Farm

router = APIRouter(prefix="/api/runs")

_LOOK_SECONDS = 1
#: A busy run's events gather for this long, so that each does not cost a read of its own.
_GATHER_SECONDS = 0.02
#: Load balancers cut quiet streams, and a client needs to tell quiet from dead.
_PING_SECONDS = 5
_PING = b": ping\n\n"


_MEDIA_TYPE = "text/event-stream"
_ONE_EVENT = {
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "The cursor to send back as Last-Event-ID."},
        "data": {
            "type": "string",
            "description": "JSON whose `type` is started, log, note, retried, finished, snapshot or ended.",
        },
    },
}


@router.get(
    "/{run}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {_MEDIA_TYPE: {"schema": _ONE_EVENT}}}},
)
async def run_events(
    run_id: TheRun, farm: TheFarm, request: Request, last_event_id: Annotated[str, Header()] = ""
) -> StreamingResponse:
    """Follows a run to its `ended` event. A stream that stops before that can be resumed."""
    stop: asyncio.Event = request.app.state.lifecycle.stop
    return StreamingResponse(
        _Follower(farm, run_id, Cursor.parse(last_event_id)).follow(stop),
        media_type=_MEDIA_TYPE,
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


class _Follower:
    def __init__(self, farm: Farm, run: str, cursor: Cursor) -> None:
        self._farm = farm
        self._run = run
        self._cursor = cursor
        self._ended = False
        self._shown = 0

    async def follow(self, stop: asyncio.Event) -> AsyncIterator[bytes]:
        last_sent = 0.0
        with self._farm.bells.listening(self._run) as bell:
            while not self._ended and not stop.is_set():
                bell.clear()
                try:
                    chunk = await self._read()
                except (LedgerDown, StoreDown):
                    chunk = b""
                if chunk or time.monotonic() - last_sent > _PING_SECONDS:
                    yield chunk or _PING
                    last_sent = time.monotonic()
                if chunk and not self._ended:
                    await asyncio.sleep(_GATHER_SECONDS)
                elif not chunk:
                    await first_of(wait_for(bell, _LOOK_SECONDS), stop.wait())

    async def _read(self) -> bytes:
        page = await self._farm.runs.events(self._run, self._cursor)
        if page.epoch and (page.events or page.in_progress):
            return await self._relay(page)
        return b"" if page.in_progress else await self._from_the_store()

    async def _relay(self, page: EventPage) -> bytes:
        same_epoch = page.epoch == self._cursor.epoch
        cursor = self._cursor if same_epoch else Cursor(page.epoch)
        trimmed = bool(page.events) and page.events[0][0] != cursor.number + 1
        chunks = []
        if trimmed or (page.restored and not same_epoch):
            record = await self._farm.record(self._run)
            chunks.append(_frame(cursor, _encode(Snapshot(attempts=record.attempts))))
        for number, event in page.events:
            cursor = Cursor(page.epoch, number)
            chunks.append(_frame(cursor, event))
            self._ended |= event.startswith(b'{"type":"ended"')
        self._cursor = cursor
        return b"".join(chunks)

    async def _from_the_store(self) -> bytes:
        """For a run whose events this farm does not have: it is over, or another farm drives it."""
        record = await self._farm.record(self._run)
        self._ended = record.status != "running"
        events: list[Event] = []
        if len(record.attempts) > self._shown:
            self._shown = len(record.attempts)
            events.append(Snapshot(attempts=[attempt for attempt in record.attempts if attempt.tries]))
        if self._ended:
            events.append(Ended(status=record.status))
        return b"".join(_frame(self._cursor, _encode(event)) for event in events)


def _encode(event: Event) -> bytes:
    return event.model_dump_json().encode()


def _frame(cursor: Cursor, event: bytes) -> bytes:
    return b"id: %s\ndata: %s\n\n" % (str(cursor).encode(), event)
