"""Load, with no faults."""

import asyncio
import urllib.request
from pathlib import Path

from evalfarm import Environment, evaluate, expect

GATES = Path("gates.txt").read_text()
SHOTS = 50


@evaluate("pod", tags=["pods"])
async def pod(c):
    await asyncio.to_thread(lambda: urllib.request.urlopen(f"{GATES}/up/{c.attempt.id}/0").close())
    expect(await c.exec("echo alive"), "answers").to_contain("alive")


@evaluate("captures", tags=["captures"], environment=Environment("app", workspace="app"))
async def captures(c):
    app = await c.serve("python3 server.py")
    for number in range(SHOTS):
        await c.write_file("index.html", f"<h1>{c.attempt.id} {number}</h1>")
        shot = await c.capture(app, name=f"shot-{number}")
        assert shot.text == f"{c.attempt.id} {number}"
