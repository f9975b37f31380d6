"""Answers the calls of an eval's `Conversation`."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from evalfarm.agents.report import Charge, Refusal
from evalfarm.agents.spec import AgentSpec
from evalfarm.core.errors import SetupFailed
from evalfarm.core.records.attempt import DIFF_PATH, TRANSCRIPT_PATH
from evalfarm.core.tasks import first_of
from evalfarm.results import Entry, TurnStatus
from evalfarm_worker.commands import KILLED, Commands
from evalfarm_worker.current_try import Handler, Try, eval_call
from evalfarm_worker.secrets import resolve
from evalfarm_worker.turns.bill import Bill
from evalfarm_worker.turns.installation import Installation
from evalfarm_worker.turns.output import Flooded, Output
from evalfarm_worker.turns.refusals import Refusals, fault_of
from evalfarm_worker.turns.transcript import Transcript
from evalfarm_worker.workspace import Workspace

_METER_TIMEOUT = 30


@dataclass
class _Turn:
    prompt: str
    #: The position of its prompt in the transcript.
    start: int
    output: Output
    bill: Bill
    refusals: Refusals
    #: What became of the program, unless it exited with 0.
    trouble: str | None = None
    stderr: str = ""


class Turns:
    _turn: _Turn

    def __init__(self, this: Try, commands: Commands, workspace: Workspace) -> None:
        self.prompts: list[str] = []
        self.last_message: str | None = None
        self.calls: dict[str, Handler] = {
            "begin_turn": self._begin,
            "run_turn": self._run,
            "read_turn": self._read,
            "meter_turn": self._meter,
            "report_turn": self._report,
            "end_turn": self._end,
        }
        self._this = this
        self._commands = commands
        self._workspace = workspace
        self._spec = this.cell.agent or AgentSpec("")
        self._installation = Installation(this, commands, self._spec)
        self._transcript = Transcript(this.redact)
        self._diff_is_stale = False

    async def install(self) -> None:
        self._this.agent_version = await self._installation.ensure()

    async def keep(self) -> None:
        """Attaches the transcript and the changes of a turn that was cut short."""
        if self._diff_is_stale:
            self._attach_transcript()
            await self._attach_diff()

    @eval_call
    async def _begin(self, prompt: str) -> None:
        this, start = self._this, len(self._transcript.entries())
        self._turn = _Turn(
            prompt, start, Output(this.redact), Bill(self._spec), Refusals(this, self._spec.name)
        )
        self.prompts.append(this.redact(prompt))
        self._transcript.add(Entry("user", prompt))
        self._diff_is_stale = True

    @eval_call
    async def _run(self, command: str, env: dict[str, str]) -> int:
        turn = self._turn
        following = self._commands.follow(
            self._installation.wrap(command),
            turn.output.write,
            turn.output.write_stderr,
            env=self._variables(env),
            stdin=turn.prompt.encode(),
            label=self._spec.name,
        )
        try:
            with self._this.phase("agent"):
                result = await first_of(turn.output.flooded(), following, turn.refusals.watch())
            turn.trouble = None if result else f"it exited with {result.exit_code}"
            turn.stderr = _gist(result.stderr)
            return result.exit_code
        except Flooded as error:
            turn.trouble = str(error)
            return KILLED
        except BaseException:
            self._attach_transcript()
            raise
        finally:
            turn.output.close()

    @eval_call
    async def _read(self, seconds: float) -> list[tuple[bool, str]] | None:
        return await self._turn.output.read(seconds)

    @eval_call
    async def _meter(self, command: str, env: dict[str, str]) -> str:
        return (await self._commands.run(command, env=env, timeout=_METER_TIMEOUT)).stdout

    @eval_call
    async def _report(
        self, entries: list[tuple[Entry, bool]], charges: dict[str, Charge | None], refusal: Refusal | None
    ) -> None:
        turn = self._turn
        for entry, continues in entries:
            self._transcript.add(entry, continues)
        if charges:
            self._this.spend(await asyncio.to_thread(turn.bill.amend, charges))
        turn.refusals.update(refusal)

    @eval_call
    async def _end(self, status: TurnStatus | None, started: bool) -> dict[str, Any]:
        turn, name = self._turn, self._spec.name
        self._attach_transcript()
        everything = self._transcript.entries()
        if status != "completed" and turn.refusals.last:
            has_worked = any(entry.kind != "user" for entry in everything)
            if fault := fault_of(turn.refusals.last, name, has_worked=has_worked):
                raise fault
            turn.trouble = turn.refusals.last.message
        why = "\n".join(filter(None, [turn.trouble, turn.stderr]))
        if not started:
            raise SetupFailed(f"{name} did not start; check its args and version: {why or 'it said nothing'}")
        status = status or ("failed" if turn.trouble else "completed")
        if status == "failed":
            self._this.note(f"{name} failed its turn: {why or 'it gave no reason'}")
        entries = everything[turn.start :]
        self.last_message = next((e.text.strip() for e in reversed(entries) if e.kind == "assistant"), "")
        return {
            "text": self.last_message,
            "status": status,
            "transcript": [vars(entry) for entry in entries],
            "diff": await self._attach_diff(),
            "usage": vars(turn.bill.total),
        }

    def _variables(self, own: dict[str, str]) -> dict[str, str]:
        this, gateway = self._this, self._spec.base_url_variable
        variables = {"EVALFARM_TURN": str(len(self.prompts))}
        # The suffix keeps an eval from reading the farm's other variables this way.
        inherits = gateway and gateway.endswith("_BASE_URL") and gateway not in this.cell.environment.env
        if gateway and inherits and (address := this.settings.environ.get(gateway)):
            variables[gateway] = address
        return variables | own | resolve(self._spec.secrets, this.settings)

    def _attach_transcript(self) -> None:
        entries = [vars(entry) for entry in self._transcript.entries()]
        self._this.attach(
            TRANSCRIPT_PATH, json.dumps(entries, ensure_ascii=False).encode(), "application/json"
        )

    async def _attach_diff(self) -> str:
        with self._this.clock.paused():
            diff = await self._workspace.diff()
        self._this.attach(DIFF_PATH, diff.encode(), "text/x-diff")
        self._diff_is_stale = False
        return diff


def _gist(stderr: str) -> str:
    """Programs name the cause first or last, and put their usage or a stack trace in between."""
    lines = stderr.strip().splitlines()
    return "\n".join(lines if len(lines) <= 16 else [*lines[:8], "…", *lines[-8:]])
