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
            report = self._report = Report(self._report)
            command = self._agent.command(report.session)
            await self._calls.ask("begin_turn", prompt=prompt)
            try:
                # If either half fails or the body gives up on the turn, the worker ends the program.
                async with asyncio.TaskGroup() as group:
                    running = self._calls.ask("run_turn", command=command, env=self._variables())
                    exit_code = group.create_task(running)
                    group.create_task(self._follow(report))
            except BaseExceptionGroup as errors:
                raise errors.exceptions[0] from None
            self._agent.end(exit_code.result(), report)
            await self._pass_on(report)
            started = bool(report.session and report.started) or not self._agent.reports_session
            turn = await self._calls.ask("end_turn", status=report.status, started=started)
        transcript = [Entry(**entry) for entry in turn["transcript"]]
        return Turn(turn["text"], turn["status"], transcript, turn["diff"], Usage(**turn["usage"]))

    def _variables(self) -> dict[str, str]:
        return self._agent.variables() | self._agent.env

    async def _follow(self, report: Report) -> None:
        self._agent.begin(report)
        await self._pass_on(report)
        unfinished: dict[bool, list[str]] = {True: [], False: []}
        metered_at = time.monotonic()
        while (texts := await self._calls.ask("read_turn", seconds=_METER_SECONDS)) is not None:
            for is_stderr, text in texts:
                finished, newline, rest = text.rpartition("\n")
                if newline:
                    self._read("".join([*unfinished[is_stderr], finished]), report, is_stderr)
                    unfinished[is_stderr].clear()
                unfinished[is_stderr].append(rest)
            await self._pass_on(report)
            if time.monotonic() - metered_at >= _METER_SECONDS:
                await self._meter(report)
                metered_at = time.monotonic()
        for is_stderr, pieces in unfinished.items():
            if rest := "".join(pieces):
                self._read(rest, report, is_stderr)
        await self._pass_on(report)
        await self._meter(report)

    async def _meter(self, report: Report) -> None:
        if report.session and (command := self._agent.meter(report.session)):
            found = await self._calls.ask("meter_turn", command=command, env=self._variables())
            if found:
                self._read(found.removesuffix("\n"), report)
                await self._pass_on(report)

    def _read(self, lines: str, report: Report, is_stderr: bool = False) -> None:
        read = self._agent.read_stderr if is_stderr else self._agent.read
        # Not `splitlines`: JSON leaves U+2028 and its kin unescaped.
        for line in lines.split("\n"):
            read(line, report)

    async def _pass_on(self, report: Report) -> None:
        news = report.take_news()
        await self._calls.ask(
            "report_turn",
            entries=[(vars(entry), continues) for entry, continues in news.joined_entries()],
            charges={
                request: charge and asdict(replace(charge, model=self._agent.priced_as(charge.model)))
                for request, charge in news.charges.items()
            },
            refusal=report.refusal and vars(report.refusal),
        )
