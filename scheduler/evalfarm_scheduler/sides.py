"""Which arms, and which agents, of an eval are set side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from evalfarm.core.plan import EvalSpec, Key

Across = Literal["environment", "agent"]

#: With more agents than this, each meets only the first, so that the work stays linear.
MAX_AGENTS_ALL_AGAINST_ALL = 8


@dataclass(frozen=True)
class Sides:
    eval: EvalSpec
    across: Across
    first: str
    second: str
    #: The agent, or environment, that both sides share.
    within: str | None

    def cells(self) -> Iterator[tuple[Key, Key]]:
        """The keys of the two sides' cells, case by case."""
        for case in list[str | None](self.eval.cases) or [None]:
            yield self._key(self.first, case), self._key(self.second, case)

    def _key(self, side: str, case: str | None) -> Key:
        if self.across == "environment":
            return self.eval.name, self.within, side, case
        return self.eval.name, side, self.within or "", case


def sides_of(spec: EvalSpec, across: Across) -> list[Sides]:
    """The baseline against each variant, for each agent; or agent against agent, in each environment."""
    environments = [environment.name for environment in spec.environments]
    agents = [agent.name for agent in spec.agents]
    if across == "environment":
        return [
            Sides(spec, across, environments[0], variant, agent)
            for agent in list[str | None](agents) or [None]
            for variant in environments[1:]
        ]
    if len(agents) <= MAX_AGENTS_ALL_AGAINST_ALL:
        rivals = list(combinations(agents, 2))
    else:
        rivals = [(agents[0], other) for other in agents[1:]]
    return [Sides(spec, across, *pair, environment) for environment in environments for pair in rivals]
