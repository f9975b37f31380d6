"""What the real agents are put through. The test writes `addresses.py` beside this file."""

import asyncio
import json
from pathlib import Path

from addresses import PROVIDER, RECORDINGS, REGISTRY

from evalfarm import Environment, agents, evaluate, expect

NPM = {"NPM_CONFIG_REGISTRY": REGISTRY, "NPM_CONFIG_OFFLINE": "false"}
hasty = Environment("hasty", env=NPM, files={".gemini/settings.json": '{"general": {"maxAttempts": 1}}'})
#: On a busy machine a program can miss its own deadline for a connection, so most scenes keep its retries.
patient = Environment("patient", env=NPM)
bare = Environment("bare", image="localhost/evalfarm-sandbox:dev", user=1000, env=NPM)
#: The status of each refusal that this attempt's agent told of on standard error.
RETRIES = []


def recorded(kind, scene):
    """The agent, with all that it reads written down for the parsers' fixtures."""

    class Recorded(kind):
        def begin(self, report):
            self.write("> begin")
            super().begin(report)

        def read(self, line, report):
            self.write(line)
            super().read(line, report)

        def read_stderr(self, line, report):
            before = report.refusal
            super().read_stderr(line, report)
            if report.refusal != before:
                RETRIES.append(report.refusal.status)

        def end(self, exit_code, report):
            self.write(f"> exit {exit_code}")
            super().end(exit_code, report)

        def write(self, line):
            with Path(RECORDINGS, f"{kind.name}.{scene}.txt").open("a") as file:
                print(line, file=file)

    return Recorded


def four(mood, scene, args=(), **options):
    """Each with its own retries turned down."""
    url = f"{PROVIDER}/{mood}-{scene}"
    retries = [f"-cmodel_providers.gateway.{kind}_max_retries=1" for kind in ("request", "stream")]
    retries += ["--disable", "plugins"]
    return [
        recorded(agents.ClaudeCode, scene)(
            "claude-sonnet-4-5", base_url=url, args=args, env={"CLAUDE_CODE_MAX_RETRIES": "1"}, **options
        ),
        recorded(agents.Codex, scene)("gpt-5.5", base_url=f"{url}/v1", args=[*retries, *args], **options),
        recorded(agents.GeminiCli, scene)("gemini-2.5-pro", base_url=url, args=args, **options),
        recorded(agents.OpenCode, scene)(
            base_url=url, args=args, env={"OPENCODE_DISABLE_MODELS_FETCH": "1"}, **options
        ),
    ]


@evaluate("work", environment=patient, agent=four("ok", "work"))
async def work(c):
    first = await c.send(
        "SHELL: echo '<h1>Edited</h1>' > index.html; echo 'API Error: 429 Too Many Requests'\n"
        "SHELL: printenv ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY | tee key.txt; exit 3\n"
        "SHELL: python3 -m http.server 8001 &\n"
        "BACKGROUND: python3 -m http.server 8002"
    )
    second = await c.send("WRITE: /workspace/second.txt")
    for turn in first, second:
        c.log(json.dumps({"text": turn.text, "status": turn.status, "diff": turn.diff, **vars(turn.usage)}))
    await asyncio.sleep(4)  # past the moment when a command that the agent stopped would be killed
    for port in 8001, 8002:
        expect((await c.capture(port, name=f"port-{port}")).text, f"port {port}").to_contain("Edited")


@evaluate("rejected", environment=patient, agent=four("401", "rejected"))
@evaluate("bad google key", environment=patient, agent=four("400", "bad-key")[2])
@evaluate("overloaded", environment=hasty, agent=four("429", "overloaded"))
@evaluate("no such model", environment=patient, agent=four("404", "no-model"))
@evaluate("wrong flag", environment=patient, agent=four("ok", "wrong-flag", ["--no-such-flag"]))
async def refused(c):
    try:
        await c.send("SHELL: true")
    except Exception as error:
        c.log(f"the body caught {error!r}")


@evaluate("retried", environment=patient, agent=four("flaky", "retried")[0])
async def retried(c):
    expect(await c.send("SHELL: true"), "completes").to_succeed()


@evaluate(
    "waited", environment=patient, agent=[four("flaky", "gemini-waited")[2], four("flaky", "waited")[3]]
)
async def waited(c):
    expect(await c.send("SHELL: true"), "completes").to_succeed()
    c.log(json.dumps(RETRIES))


@evaluate("turn limit", environment=patient, agent=four("ok", "turn-limit", ["--max-turns", "1"])[0])
async def turn_limit(c):
    expect((await c.send("SHELL: true\nSHELL: true")).status, "status").to_equal("turn_limit")


@evaluate(
    "cut short",
    environment=patient.extend("ordinary user", user=1000),
    agent=four("ok", "cut-short"),
)
async def cut_short(c):
    turn = asyncio.create_task(c.send("SHELL: touch one\nSHELL: touch two; sleep 600"))
    await c.exec("until [ -e two ]; do sleep 0.1; done; sleep 5")
    turn.cancel()
    await asyncio.wait([turn])


# Codex goes by its built-in provider here, as it does without a gateway.
built_in = agents.Codex(
    key="SHARED_KEY", args=["-c", f"openai_base_url={PROVIDER}/ok-installed/v1", "--disable", "plugins"]
)
claude_code, _, gemini_cli, opencode = four("ok", "installed", key="SHARED_KEY")


@evaluate("installed", environment=bare, agent=[claude_code, built_in, gemini_cli, opencode])
async def installed(c):
    expect(await c.send("SHELL: echo done > done.txt"), "completes").to_succeed()
    expect(await c.read_file("done.txt"), "edits").to_equal(b"done\n")


@evaluate("no such version", environment=bare, agent=agents.GeminiCli(version="0.0.1", name="old"))
@evaluate("no npm", environment=Environment("busybox", image="localhost/busybox:dev"), agent=agents.Codex())
async def never_starts(c):
    await c.send("SHELL: true")
