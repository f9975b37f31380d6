"""Attempts that the benchmark directs, over a socket, so that it can act between their calls."""

import asyncio
import itertools
import json
from pathlib import Path

import workload

from evalfarm import Context, Environment, evaluate

_SOCKET = Path(__file__).with_name("director.txt")


@evaluate("waiting")
async def waiting(c: Context) -> None:
    assert await c.exec("true")
    orders, _answers = await asyncio.open_unix_connection(_SOCKET.read_text())
    await orders.read()


@evaluate(
    "pages", environment=Environment("pages", workspace="apps", setup=["tar -C modules -xf packages.tar"])
)
async def pages(c: Context) -> None:
    await c.serve("python3 -m http.server -d small $PORT", 8000)
    await c.serve("node node_modules/vite/bin/vite.js --host 127.0.0.1 --port $PORT", 5173, cwd="modules")
    names = (f"shot-{number}" for number in itertools.count())

    async def in_a_row(port: int, count: int) -> None:
        for _ in range(count):
            await c.capture(port, name=next(names))

    orders, answers = await asyncio.open_unix_connection(_SOCKET.read_text())
    async for line in orders:
        port, count, at_once = json.loads(line)
        seconds = await workload.timed(asyncio.gather(*(in_a_row(port, count) for _ in range(at_once))))
        answers.write(b"%f\n" % seconds)
