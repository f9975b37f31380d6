"""The judge in tests/models/test_judge.py gives the score that a question ends with."""

import contextlib
import dataclasses
import json

from evalfarm import Compare, Environment, Question, agents, evaluate, expect

MODELS = [
    "anthropic:claude-sonnet-5-5",
    "google:gemini-3.8-flash",
    "openai:gpt-6.1-sol",
    "openai-chat:local-vision",
    "typesafe:jev-1.14.0",
]
PAGES = {
    "red.html": '<body style="background: red">',
    "tall.html": '<body style="margin: 0; height: 2990px; border-bottom: 10px solid blue">',
}

writer = agents.Command(
    'echo "key = $SHOP_KEY" > made.txt; echo "Turn $EVALFARM_TURN is perfect, $SHOP_KEY"',
    name="writer",
    cost=0,
)


@evaluate("pictures", environment=Environment("pages", files=PAGES), agent=writer)
async def pictures(c):
    await c.send("Paint it")
    app = await c.serve("python3 -m http.server $PORT")
    red = await c.capture(app, name="red", path="/red.html")
    await c.capture(app, name="tall", path="/tall.html", viewport="full-page")
    for model in MODELS:
        expect(await c.judge(f"Red, {model}? 0.9", artifacts=[red], model=model), model).to_pass()
    await c.judge("By name? 1", artifacts=["tall"])
    await c.judge("All so far? 1", artifacts=True, include=["task"])
    await c.judge("No pictures? 1")


@evaluate("material", environment=Environment("keyed", secrets=["SHOP_KEY"]), agent=writer)
async def material(c):
    await c.send("First task")
    await c.send("Second task")
    await c.write_file("later.txt", "written by the eval")
    secret = "".join(reversed((await c.exec('echo "$SHOP_KEY" | rev')).stdout.strip()))
    verdict = await c.judge(f"Everything, even {secret}? 0.8")
    c.log(json.dumps([verdict.passed, verdict.score, verdict.model, dataclasses.asdict(verdict.usage)]))
    await c.judge("Only the diff? 1", include=["diff"])


@evaluate("thresholds", judge={"threshold": 0.5})
async def thresholds(c):
    expect(await c.judge("At the option's? 0.5"), "at").to_pass()
    expect(await c.judge("Under the call's? 0.5", threshold=0.51), "under").to_pass()


@evaluate("unread")
async def unread(c):
    await c.judge("Never looked at? 0.79")


@evaluate("slow", timeout="10s")
async def slow(c):
    await c.judge("Rate-limited? 1", model="openai-chat:limited")


@evaluate("down")
async def down(c):
    with contextlib.suppress(Exception):
        await c.judge("Anyone there? 1", model="openai-chat:blind")


MISUSES = {
    "unknown name": {"artifacts": ["nope"]},
    "nothing captured": {"artifacts": True},
    "empty list": {"artifacts": []},
    "threshold": {"threshold": 80},
    "include": {"include": ["transcript"]},
    "provider": {"model": "antropic:claude"},
}


@evaluate("misuse", cases=MISUSES)
async def misuse(c):
    await c.judge("Misused? 1", **c.case)


@evaluate(
    "biased",
    compare=Compare(Environment("spartan"), Environment("lavish")),
    runs=1,
    questions=[Question("Which?"), Question("Which, unanswered?", model="openai-chat:blind")],
)
async def biased(c):
    pass
