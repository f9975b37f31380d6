"""The filters of a run's page."""

from collections.abc import Iterable

from evalfarm.core.records.attempt import AnyAttempt
from evalfarm.core.records.run import RunOutline
from evalfarm.core.values import Value


class Selection(Value):
    """An empty filter lets everything through. No name is empty."""

    outcome: str = ""
    eval: str = ""
    agent: str = ""
    environment: str = ""
    case: str = ""
    shot: str = ""

    @property
    def query(self) -> dict[str, str]:
        return self.model_dump(exclude_defaults=True)

    def attempts(self, attempts: Iterable[AnyAttempt]) -> list[AnyAttempt]:
        chosen = list(attempts)
        for name, wanted in self.query.items():
            if name == "shot":
                chosen = [each for each in chosen if any(shot.name == wanted for shot in each.artifacts)]
            else:
                chosen = [each for each in chosen if getattr(each, name) == wanted]
        return chosen

    def choices(self, record: RunOutline, shots: Iterable[str]) -> dict[str, list[str]]:
        """For each filter but the outcome, its values; a filter that could change nothing is left out."""
        values: dict[str, Iterable[str | None]] = {
            "eval": (pool.eval for pool in record.pools),
            "agent": (pool.agent for pool in record.pools),
            "environment": (pool.environment for pool in record.pools),
            "case": (),  # there can be thousands, so a case is chosen in the table
            "shot": shots,
        }
        choices = {}
        for name, found in values.items():
            chosen = getattr(self, name)
            options = [value for value in dict.fromkeys([*found, chosen]) if value]
            if chosen or len(options) > 1:
                choices[name] = options
        return choices
