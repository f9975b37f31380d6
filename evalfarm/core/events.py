"""A run's event stream, as clients read it."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import Status
from evalfarm.core.values import Value


class Started(Value):
    """A worker began a try."""

    type: Literal["started"] = "started"
    attempt: str


class Line(Value):
    """`log` is the eval's own `c.log` or `print`; `note` is the farm's, such as a shot saved or a wait."""

    type: Literal["log", "note"]
    #: None for the run as a whole.
    attempt: str | None = None
    text: str


class Retried(Value):
    """A try was lost to a fault of the farm, and the attempt will start again."""

    type: Literal["retried"] = "retried"
    attempt: str
    reason: str


class Finished(Value):
    """An attempt has its outcome. Those that a run never started get theirs only in the run's record."""

    type: Literal["finished"] = "finished"
    record: AttemptRecord


class Snapshot(Value):
    """Stands in for events that are gone. It may repeat attempts that the client has seen."""

    type: Literal["snapshot"] = "snapshot"
    attempts: list[AttemptRecord]


class Ended(Value):
    """The last event. The run's record is in the store."""

    type: Literal["ended"] = "ended"
    status: Status


Event = Annotated[Started | Line | Retried | Finished | Snapshot | Ended, Field(discriminator="type")]

EVENT: TypeAdapter[Event] = TypeAdapter(Event, config={"defer_build": True})
