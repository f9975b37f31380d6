"""The worker, against a stand-in for a guest that has been tampered with."""

import asyncio
import contextlib
import os

import pytest

from evalfarm.core.errors import GuestMisbehaved, RouteDown, SandboxLost
from evalfarm.core.routes import RelayAddress, Route, Routes
from evalfarm.core.settings import Settings
from evalfarm_guest import wire
from evalfarm_worker.sandboxes import guest
from evalfarm_worker.sandboxes.sandbox import Tokens, attach

WELCOME = wire.pack((wire.VERSION, True))


@contextlib.asynccontextmanager
async def stand_in(answer, welcome=lambda: WELCOME):
    """`answer(message)` gives the bytes to send back, or None to close the stream."""

    async def serve(reader, writer):
        async def receive():
            return wire.unpack(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))

        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, OSError):
            await receive()
            writer.write(welcome())
            while (data := answer(await receive())) is not None:
                writer.write(data)

    route = Route(kind="socket", target=f"evalfarm-test-{os.urandom(8).hex()}")
    async with await asyncio.start_unix_server(serve, f"\0{route.target}"), Routes(Settings()) as routes:
        yield routes, route


@contextlib.asynccontextmanager
async def attached(answer, patience=60, **options):
    async with (
        stand_in(answer, **options) as (routes, route),
        attach(
            routes,
            route,
            Tokens(),
            patience=patience,
            on_outage=contextlib.nullcontext,
            downfall=asyncio.Future,
        ) as sandbox,
    ):
        yield sandbox


def healthy_but(reply):
    return lambda request: (
        wire.pack((request[0], False, None)) if request[2] == "health" else reply(request[0])
    )


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(lambda _: b"\xff\xff\xff\xff", id="oversized"),
        pytest.param(lambda _: wire.frame(b"\xc1"), id="not msgpack"),
        pytest.param(lambda _: wire.frame(b""), id="empty"),
        pytest.param(lambda _: wire.pack({"a": 1}), id="not an answer"),
        pytest.param(lambda number: wire.pack((number + 99, 1, None)), id="never asked"),
        pytest.param(lambda number: wire.pack((number, "80", None)), id="wrong type"),
        pytest.param(lambda number: wire.pack((number, None, 5)), id="wrong problem"),
        pytest.param(lambda _: wire.pack((1, False, None)) * 5000, id="flood"),
    ],
)
async def test_a_bad_frame_ends_that_sandbox_as_misbehaving(reply):
    async with attached(healthy_but(reply)) as sandbox:
        for ask in (lambda: sandbox.guest.ask(int, "free_port"), sandbox.lost, sandbox.verify):
            with pytest.raises(GuestMisbehaved):
                await ask()


@pytest.mark.parametrize("welcome", [b"HTTP/1.1 200 OK\r\n", wire.pack("hello")])
async def test_a_bad_greeting_is_misbehaviour_too(welcome):
    with pytest.raises(GuestMisbehaved):
        async with attached(healthy_but(bytes), welcome=lambda: welcome):
            pass


@pytest.mark.parametrize("answer", [lambda _: None, lambda _: b""], ids=["hangs up", "says nothing"])
async def test_a_guest_that_lets_the_worker_in_and_never_answers_uses_up_its_patience(answer, monkeypatch):
    monkeypatch.setattr(guest, "_BEAT_SECONDS", 0.01)
    with pytest.raises(RouteDown):
        async with attached(answer, patience=0.2):
            pass


async def test_a_stream_that_goes_silent_is_replaced_and_the_request_repeated_under_its_number(monkeypatch):
    monkeypatch.setattr(guest, "_BEAT_SECONDS", 0.02)
    asked, silent = [], False

    def welcome():
        nonlocal silent
        silent = False
        return WELCOME

    def answer(request):
        nonlocal silent
        if request[2] == "free_port":
            asked.append(request[0])
            silent = len(asked) == 1
        return b"" if silent else wire.pack((request[0], 80 if request[2] == "free_port" else False, None))

    async with attached(answer, welcome=welcome) as sandbox:
        assert await sandbox.guest.ask(int, "free_port") == 80
    assert len(asked) >= 2 and len(set(asked)) == 1


async def test_an_oversized_frame_on_a_relay_breaks_only_that_connection():
    async with stand_in(lambda _: wire.pack(None) + b"\x7f\xff\xff\xff") as (routes, route):
        reader, _ = await routes.dial(RelayAddress(route=route, token="any"), "localhost", 80)
        with pytest.raises(RouteDown, match="the guest sent a frame of"):
            await reader.read()


async def test_a_guest_that_is_not_healthy_is_a_lost_sandbox():
    with pytest.raises(SandboxLost, match="no more use: its node ran out"):
        async with attached(lambda request: wire.pack((request[0], None, (12, "its node ran out")))):
            pass
