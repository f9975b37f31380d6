"""What a model is asked for: a score, or the winner of a pair.

It is asked to explain the evidence. Anthropic declines requests for a model's own reasoning.
"""

from collections.abc import Sequence
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import BaseModel, Field, create_model

from evalfarm.core.models import Model
from evalfarm.core.models.model import Part

Winner = Literal["A", "B", "tie"]

_NO_REASONS = "This model gives a decision and no reasons."


class Score(BaseModel, defer_build=True):
    """The answer to the question."""

    explanation: str = Field(description="What the evidence shows, in a few sentences.")
    score: float = Field(ge=0, le=1, description="From 0 for a sure no to 1 for a sure yes.")


class Preference(BaseModel, defer_build=True):
    """The answer to the question."""

    explanation: str = Field(description="How the attempts differ, in a few sentences.")
    winner: Winner


async def ask_score(model: Model, question: str, evidence: Sequence[Part]) -> Score:
    if model.provider.writes_text:
        return await model.ask(_prompt("verdict.md"), [*evidence, f"The question: {question}"], Score)
    kind = Annotated[float, Field(ge=0, le=1)]
    return Score.model_validate(await _decide(model, question, evidence, "score", kind))


async def ask_preference(model: Model, question: str, evidence: Sequence[Part]) -> Preference:
    if model.provider.writes_text:
        return await model.ask(_prompt("preference.md"), [*evidence, f"The question: {question}"], Preference)
    return Preference.model_validate(await _decide(model, question, evidence, "winner", Winner))


async def _decide(
    model: Model, question: str, evidence: Sequence[Part], field: str, kind: object
) -> dict[str, object]:
    """A decision model reads its question from a field's description, and cannot fill a field of text."""
    reply = create_model("Decision", **{field: (kind, Field(description=question))})  # type: ignore[call-overload]
    decision = await model.ask(_prompt("decision.md"), evidence or [question], reply)
    return {"explanation": _NO_REASONS, **decision.model_dump()}


def _prompt(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
