"""What evalfarm needs to know about an agent."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AgentSpec:
    """An agent as plain data, for the plan."""

    name: str
    model: str | None = None
    secrets: tuple[str, ...] = ()


class Agent:
    name: str

    def spec(self) -> AgentSpec:
        return AgentSpec(self.name)
