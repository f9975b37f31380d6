"""`c.judge`: one yes-or-no question about what an attempt has made so far."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field, StrictBool, StringConstraints

from evalfarm.core.models import judge_model, open_model
from evalfarm.core.models.material import mark
from evalfarm.core.records.attempt import VerdictRecord
from evalfarm.errors import UsageError
from evalfarm_worker.current_try import Handler, Try, eval_call
from evalfarm_worker.judging.replies import ask_score
from evalfarm_worker.judging.screenshots import choose, labelled, tile_all
from evalfarm_worker.turns import Turns
from evalfarm_worker.workspace import Workspace

Topic = Literal["task", "message", "diff"]

MAX_QUESTION_LENGTH = 100_000

_TITLES: dict[Topic, str] = {
    "task": "The task that the agent was given",
    "message": "The agent's last message",
    "diff": "The changes to the workspace",
}


class Judge:
    def __init__(self, this: Try, turns: Turns, workspace: Workspace) -> None:
        self._this = this
        self._turns = turns
        self._workspace = workspace
        self.calls: dict[str, Handler] = {"judge": self.judge}

    @eval_call
    async def judge(
        self,
        question: Annotated[str, StringConstraints(pattern=r"\S", max_length=MAX_QUESTION_LENGTH)],
        artifacts: StrictBool | list[str],
        include: list[Topic] | None,
        threshold: Annotated[float, Field(ge=0, le=1)] | None,
        model: str | None,
    ) -> dict[str, object]:
        this = self._this
        name = judge_model(this.options, model)
        threshold = this.options.judge.threshold if threshold is None else threshold
        shots = choose(this.artifacts, artifacts)
        if artifacts is not False and not shots:
            raise UsageError(
                "c.judge was given `artifacts`, but there is no capture to show; call c.capture first"
            )
        topics = [topic for topic in _TITLES if (not shots if include is None else topic in include)]

        with this.clock.paused():
            texts = await self._texts(topics)
            pngs = await asyncio.gather(*(this.resources.store.get(this.key(shot.path)) for shot in shots))
            async with open_model(name, this.settings.environ, this.spend) as judge:
                evidence = [
                    *mark(texts, judge.provider.max_characters).values(),
                    *labelled(await tile_all(pngs, judge.provider), "Screenshot", [s.name for s in shots]),
                ]
                answer = await ask_score(judge, this.redact(question), evidence)

        verdict = VerdictRecord(
            question=this.excerpt(question),
            passed=answer.score >= threshold,
            score=answer.score,
            threshold=threshold,
            reasoning=this.excerpt(answer.explanation),
            model=name,
            usage=judge.usage,
            artifacts=shots,
            include=list(topics),
        )
        this.verdicts.append(verdict)
        told = verdict.model_dump(include={"passed", "score", "reasoning", "model"})
        return {**told, "usage": asdict(verdict.usage)}

    async def _texts(self, topics: Sequence[Topic]) -> dict[str, str]:
        texts: dict[Topic, str] = {
            "task": "\n\n".join(self._turns.prompts),
            "message": self._turns.last_message or "",
            "diff": await self._workspace.diff() if "diff" in topics else "",
        }
        return {_TITLES[topic]: self._this.redact(texts[topic]) for topic in topics}
