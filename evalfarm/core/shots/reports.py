"""What a capture node tells the worker, in order. The last report is a `Result`."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.capture import CaptureRecord, PageReport
from evalfarm.core.values import Value
from evalfarm.usage import Usage


class Said(Value):
    """A line for the run's output."""

    type: Literal["said"] = "said"
    text: str


class Spent(Value):
    type: Literal["spent"] = "spent"
    usage: Usage


class WantsInput(Value):
    """A journey is about to send its first input, and waits until the worker has taken note."""

    type: Literal["wants_input"] = "wants_input"


class Result(Value):
    type: Literal["result"] = "result"
    record: CaptureRecord
    page: PageReport = PageReport()
    #: The time on the shot's clock.
    seconds: float = 0
    picture: Artifact | None = None
    files: list[Artifact] = []
    #: Why there is no picture: the outcome table's word. The record's `failure` is the sentence.
    cause: str | None = None
    #: The app answered the worker but not the browser, as one does that is starting or restarting.
    not_ready: bool = False


Report = Annotated[Said | Spent | WantsInput | Result, Field(discriminator="type")]

REPORT: TypeAdapter[Report] = TypeAdapter(Report, config={"defer_build": True})
