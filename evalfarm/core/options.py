"""An eval's options, once the cascade has been resolved."""

from typing import Literal

from pydantic import Field

from evalfarm.core.capture_options import CaptureOptions
from evalfarm.core.values import Strict, Timeout

Retention = Literal["all", "failures", "none"]


class JudgeOptions(Strict):
    model: str | None = None
    threshold: float = Field(default=0.8, ge=0, le=1)


class AnalysisOptions(Strict):
    model: str | None = None


class QuestionOptions(Strict):
    model: str | None = None
    artifacts: list[str] | bool = False


class HistoryOptions(Strict):
    artifacts: Retention = "all"


class Options(Strict):
    """What `evalfarm.toml`, a profile, a group, an eval and a flag can each set for an eval."""

    runs: int = Field(default=1, ge=1, strict=True)
    timeout: Timeout = 900
    #: Unset means 1.0, except in a run that is judged against an earlier one.
    min_pass_rate: float | None = Field(default=None, ge=0, le=1)
    tags: list[str] = []
    capture: CaptureOptions = CaptureOptions()
    judge: JudgeOptions = JudgeOptions()
    analysis: AnalysisOptions = AnalysisOptions()
    question: QuestionOptions = QuestionOptions()
    history: HistoryOptions = HistoryOptions()


class RunOptions(Strict):
    """What holds for a run as a whole."""

    concurrency: int | None = Field(default=None, ge=1, strict=True)
    #: Dollars.
    max_cost: float | None = Field(default=None, gt=0)
    max_tokens: int | None = Field(default=None, gt=0)
