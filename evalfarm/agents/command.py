"""Any program as an agent."""

from collections.abc import Mapping, Sequence

from evalfarm.agents.agent import Agent
from evalfarm.agents.report import Charge, Report
from evalfarm.agents.spec import check_dollars
from evalfarm.errors import UsageError
from evalfarm.usage import Usage


class Command(Agent):
    """Runs a shell command for each turn, with the prompt on standard input. Its output is its message.

    `EVALFARM_TURN` holds the turn's number, from 1.

    Args:
        command: The shell command.
        name: Names the agent in results.
        env: Variables for the command.
        secrets: The names of secrets for the command.
        cost: Dollars that each turn counts for. A run with `max_cost` needs it; a plain script costs 0.
    """

    name = "command"

    def __init__(
        self,
        command: str,
        name: str | None = None,
        *,
        env: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
        cost: float | None = None,
    ) -> None:
        if not isinstance(command, str) or not command.strip():
            raise UsageError('Command takes a shell command, as in Command("python3 agent.py")')
        if cost is not None:
            check_dollars("cost", cost)
        super().__init__(name=name, env=env, secrets=secrets)
        self.reports_cost = cost is not None
        self._command = command
        self._cost = cost

    def command(self, session: str | None) -> str:
        return self._command

    def begin(self, report: Report) -> None:
        if self._cost:
            report.charge("turn", Charge(Usage(), cost=self._cost))
