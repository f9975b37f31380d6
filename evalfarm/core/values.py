"""Bases and field types for the data that crosses between processes."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from evalfarm.durations import to_seconds
from evalfarm.errors import UsageError


class Value(BaseModel):
    """Frozen data. Unknown fields are ignored, so that services one version apart can talk."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Strict(Value):
    """Data that a person typed, where an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid")


def _seconds(duration: object) -> float:
    try:
        return to_seconds(duration)
    except UsageError as error:
        raise ValueError(str(error)) from None


Seconds = Annotated[float, Field(ge=0), BeforeValidator(_seconds)]
Timeout = Annotated[float, Field(gt=0), BeforeValidator(_seconds)]


def complaint(problem: Mapping[str, Any]) -> str:
    """The message of one of a `ValidationError`'s errors, less what pydantic puts before our own."""
    return str(problem["msg"]).removeprefix("Value error, ")


def overlay(base: Mapping[str, object], *layers: Mapping[str, object]) -> dict[str, object]:
    """Merges tables key by key, at every depth. Later wins."""
    merged = dict(base)
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            merged[key] = (
                overlay(below, value) if isinstance(below, Mapping) and isinstance(value, Mapping) else value
            )
    return merged
