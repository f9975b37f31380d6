"""The turns of one attempt, as the eval's process sees them."""

from evalfarm.agents.agent import Agent
from evalfarm.calls import Calls
from evalfarm.results import Turn


class Conversation:
    def __init__(self, calls: Calls, agent: Agent) -> None:
        self._calls = calls
        self._agent = agent

    async def send(self, prompt: str) -> Turn:
        raise NotImplementedError
