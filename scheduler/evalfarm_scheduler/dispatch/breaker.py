"""Stops starting attempts that will meet the same error as the last ten."""

from evalfarm.core.outcomes import MAX_ERRORS_IN_A_ROW, Scope, ruling_for
from evalfarm.core.plan import Cell
from evalfarm.core.records.attempt import AttemptRecord

_Shared = tuple[Scope, object]


class Breaker:
    def __init__(self) -> None:
        self._streaks: dict[_Shared, tuple[str, int]] = {}
        #: For each thing that is broken, the last attempt that it spoiled.
        self.broken: dict[_Shared, AttemptRecord] = {}

    def observe(self, cell: Cell, record: AttemptRecord) -> None:
        shared = _shared(cell)
        if record.outcome in ("pass", "fail"):
            for thing in shared.items():
                self._streaks.pop(thing, None)
        elif record.outcome == "error" and record.cause:
            scope = ruling_for(record.cause).scope
            thing = scope, shared[scope]
            cause, count = self._streaks.get(thing, (record.cause, 0))
            count = count + 1 if cause == record.cause else 1
            self._streaks[thing] = record.cause, count
            if count >= MAX_ERRORS_IN_A_ROW:
                self.broken.setdefault(thing, record)

    def blocker(self, cell: Cell) -> AttemptRecord | None:
        """The error that keeps this cell's attempts from starting, if any."""
        if not self.broken:
            return None
        return next((self.broken[thing] for thing in _shared(cell).items() if thing in self.broken), None)


def _shared(cell: Cell) -> dict[Scope, object]:
    environment = cell.environment
    contents = cell.eval.environment_hashes.get(environment.name)
    return {
        "eval": cell.eval.name,
        # Setup includes the agent's installation.
        "environment": (environment.name, contents, cell.agent_name),
        "image": environment.image,
        "agent": cell.agent_name,
    }
