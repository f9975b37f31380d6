"""Attempts whose outcome is known in advance, which stop at gates so that a fault can be aimed at them.

Each try paints its page, and marks its lines, with a colour of its own, so its traces can be told apart.
"""

import asyncio
import itertools
import secrets
import urllib.request
from pathlib import Path

from evalfarm import Environment, agents, evaluate, expect, group

GATES = Path("gates.txt").read_text()
COUNTING = (
    "echo ran >> commands; n=0; until [ -e stop ]; do echo $n; n=$((n + 1)); sleep 0.2; done; echo $n end"
)


class Steps:
    def __init__(self, c):
        self.c, self.mark, self.lines = c, secrets.token_hex(3), itertools.count()
        c.score("mark", int(self.mark, 16))

    async def gate(self, name):
        self.c.log(f"line {self.mark} {next(self.lines)}")
        address = f"{GATES}/{name}/{self.c.attempt.id}/{self.mark}"
        await asyncio.to_thread(lambda: urllib.request.urlopen(address).close())
        self.c.log(f"line {self.mark} {next(self.lines)}")

    async def work(self):
        await self.c.send("Take one turn.")
        counting = asyncio.create_task(self.c.exec(COUNTING))
        await self.c.exec("until [ -e commands ]; do sleep 0.05; done")
        await self.gate("working")
        await self.c.write_file("stop", "")
        *numbers, last = (await counting).stdout.splitlines()
        expect([*numbers, last], "whole output").to_equal(
            [*map(str, range(len(numbers))), f"{len(numbers)} end"]
        )

    async def shoot(self, page, **arguments):
        await self.c.write_file("index.html", f'<body style="background: #{self.mark}">{page}')
        app = await self.c.serve("python3 server.py")

        async def release():
            await self.c.exec("until [ -e asked ]; do sleep 0.05; done")
            await self.gate("shooting")
            await self.c.write_file("release", "")

        await asyncio.gather(self.c.capture(app, name="page", timeout="5m", **arguments), release())

    async def end(self):
        await self.gate("ending")
        expect(await self.c.read_file("turns") + await self.c.read_file("commands"), "once").to_equal(
            b"turn\nran\n"
        )
        expect(self.c.case, "planned").to_pass()
        self.c.score("lines", next(self.lines))


with group(
    "faults",
    environment=Environment("app", workspace="app"),
    agent=agents.Command("echo turn >> turns"),
    cases={"passes": True, "fails": False},
    history={"artifacts": "failures"},
):

    @evaluate("shot", tags=["shot"])
    async def shot(c):
        steps = Steps(c)
        await steps.work()
        await steps.shoot('<img src="/held" alt="">')
        await steps.end()

    @evaluate("journey", tags=["journey"])
    async def journey(c):
        steps = Steps(c)
        await steps.work()
        button = '<button style="width: 99px; height: 99px; border: 0; background: red"></button>'
        page = f"""<script>if (location.pathname == "/submit") document.write('<img src="/held" alt="">')
            else document.write('<form action="/submit">{button}</form>')</script>"""
        await steps.shoot(page, instructions="click red", model="openai-chat:pilot")
        expect(await c.read_file("submissions"), "submitted once").to_equal(b"submitted\n")
        await steps.end()
