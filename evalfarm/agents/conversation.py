"""The turns of one attempt, as the eval's process sees them."""

import asyncio
import time
from dataclasses import asdict, replace

from evalfarm.agents.agent import Agent
from evalfarm.agents.report import Report
from evalfarm.calls import Calls
from evalfarm.errors import UsageError
from evalfarm.results import Entry, Turn
from evalfarm.usage import Usage

_METER_SECONDS = 2


class Conversation:
    """The worker runs the program. Here its output is read as it comes, and what it means goes back."""

    def __init__(self, calls: Calls, agent: Agent) -> None:
        self._calls = calls
        self._agent = agent
        self._report: Report | None = None
        self._one_at_a_time = asyncio.Lock()

    async def send(self, prompt: str) -> Turn:
        if not isinstance(prompt, str):
            raise UsageError(f"c.send takes the prompt as text, not {type(prompt).__name__}")
        async with self._one_at_a_time:
            agent = self._agent
            report = self._report = Report(self._report)
            await self._calls.ask(
                "begin_turn",
                prompt=prompt,
                command=agent.command(report.session),
                env=agent.variables() | agent.env,
            )
            try:
                await self._follow(report)
            except asyncio.CancelledError:
                # The body gave up on the turn, as `asyncio.wait_for` does. The agent must not go on spending.
                await self._calls.ask("drop_turn")
                raise
            started = bool(report.session or not agent.reports_session)
            turn = await self._calls.ask("end_turn", status=report.status, started=started)
        transcript = [Entry(**entry) for entry in turn["transcript"]]
        return Turn(turn["text"], turn["status"], transcript, turn["diff"], Usage(**turn["usage"]))

    async def _follow(self, report: Report) -> None:
        self._agent.begin(report)
        await self._pass_on(report)
        metered_at = time.monotonic()
        while (lines := await self._calls.ask("read_turn", seconds=_METER_SECONDS)) is not None:
            await self._read(lines, report)
            if time.monotonic() - metered_at >= _METER_SECONDS:
                await self._meter(report)
                metered_at = time.monotonic()
        await self._meter(report)

    async def _meter(self, report: Report) -> None:
        if report.session and (command := self._agent.meter(report.session)):
            await self._read(await self._calls.ask("meter_turn", command=command), report)

    async def _read(self, lines: list[str], report: Report) -> None:
        for line in lines:
            self._agent.read(line, report)
        if lines:
            await self._pass_on(report)

    async def _pass_on(self, report: Report) -> None:
        news = report.take_news()
        await self._calls.ask(
            "report_turn",
            entries=[(vars(entry), continues) for entry, continues in news.entries],
            charges={
                request: charge and asdict(replace(charge, model=self._agent.priced_as(charge.model)))
                for request, charge in news.charges.items()
            },
            refusal=report.refusal and vars(report.refusal),
        )
