import itertools
import random

from aiohttp import web
from aiohttp.test_utils import TestServer
from hypothesis import given
from hypothesis import strategies as st

from evalfarm.core.events import Ended, Finished, Line, Snapshot, Started
from evalfarm_cli.client import stream
from evalfarm_cli.client.address import Address
from evalfarm_cli.client.transport import open_transport
from evalfarm_cli.output.progress import Progress
from tests.cli.records import record_of

EVENTS = [*(Line(type="log", text=f"line {n}\né\u2028") for n in range(20)), Ended(status="complete")]
FRAMES = [
    f": ping\n\nid: {n}\ndata: {event.model_dump_json()}\n\n".encode() for n, event in enumerate(EVENTS, 1)
]


@given(st.lists(st.integers(0, len(b"".join(FRAMES)))))
def test_events_are_the_same_however_the_bytes_are_split(cuts):
    data, decoder = b"".join(FRAMES), stream.Decoder()
    edges = [0, *sorted(cuts), len(data)]
    assert [e for start, end in itertools.pairwise(edges) for e in decoder.feed(data[start:end])] == EVENTS


def test_an_event_from_a_newer_farm_is_passed_over():
    decoder = stream.Decoder()
    assert decoder.feed(b'id: 9\ndata: {"type": "novel"}\n\n') == []
    assert decoder.cursor == "9"


async def test_a_stream_cut_at_any_byte_resumes_with_no_line_lost_or_repeated(monkeypatch):
    monkeypatch.setattr(stream, "_PAUSE_SECONDS", 0)
    chance, requests = random.Random(3), []

    async def events(request):
        requests.append(request)
        if chance.random() < 0.2:
            return web.Response(status=chance.choice([404, 502, 503]))
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(
            b"".join(FRAMES[int(request.headers.get("Last-Event-ID", 0)) :])[: chance.randrange(1, 200)]
        )
        if chance.random() < 0.5:
            request.transport.close()
        return response

    app, seen = web.Application(), []
    app.router.add_get("/api/runs/r/events", events)
    async with (
        TestServer(app) as server,
        open_transport(Address(f"http://127.0.0.1:{server.port}")) as transport,
    ):
        await stream.read_events(transport, "r", seen.extend, print)
    assert seen == EVENTS
    assert len(requests) > 10


def test_a_snapshot_repeats_no_attempt_and_adds_those_that_were_missed():
    record = record_of("pass", runs=3)
    first, second, third = record.attempts
    progress = Progress(record)
    events = [Finished(record=first), Started(attempt=second.id), Snapshot(attempts=[first, second])]
    events += [Finished(record=second), Started(attempt=second.id), Finished(record=third)]
    assert [line.plain.split()[2] for event in events for line in progress.take(event)] == ["#1", "#2", "#3"]
    assert (progress.counts["pass"], progress.running) == (3, {})


def test_a_resumed_run_counts_what_it_kept_and_announces_only_what_it_redid():
    record = record_of("pass", runs=2, status="running").model_copy(update={"round": 2})
    kept, redone = record.attempts
    progress = Progress(record)
    events = [Snapshot(attempts=[kept]), Finished(record=redone), Finished(record=redone)]
    assert [line.plain.split()[2] for event in events for line in progress.take(event)] == ["#2"]
    assert progress.counts["pass"] == 2
