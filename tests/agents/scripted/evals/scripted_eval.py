"""Agents that are shell scripts, for what holds whatever the agent."""

import asyncio
import json
import os

from evalfarm import Environment, Usage, agents, evaluate, expect
from evalfarm.agents.npm_agent import keep_servers

shell = agents.Command("sh", name="shell", secrets=["AGENT_KEY"])


class Own(agents.Agent):
    """A user's agent: it runs the prompt as a script, and reads `word argument` from each line."""

    base_url_variable = "OWN_BASE_URL"

    def command(self, session):
        return f"SESSION={session} sh"

    def read(self, line, report):
        word, _, argument = line.partition(" ")
        if word == "session":
            report.session = argument
        elif word == "say":
            report.say(argument, continues=True)
        elif word == "tokens":
            report.charge(str(len(report.charges)), agents.Charge(Usage(input_tokens=int(argument))))
        elif word == "refused":
            report.refuse(int(argument), "the provider said no")
        elif word == "crash":
            raise ValueError("the parser broke")

    def read_stderr(self, line, report):
        self.read(line, report)


own = Own(secrets=["AGENT_KEY"], price=agents.Price(input=1000, output=0))


@evaluate("command", agent=shell)
async def command(c):
    first = await c.send("echo turn $EVALFARM_TURN; echo one > one.txt; printf 'caf\\303\\251 \\377'")
    assert (first.text, first.status) == ("turn 1\ncafé \ufffd", "completed")
    assert "+one" in first.diff
    second = await c.send("echo turn $EVALFARM_TURN; echo why >&2; exit 3")
    assert (second.text, second.status, bool(second)) == ("turn 2", "failed", False)
    assert [entry.kind for entry in second.transcript] == ["user", "assistant"]


@evaluate("server", agent=shell)
async def server(c):
    await c.send("echo served > index.html; python3 -m http.server 5173 &")
    page = await c.exec("until curl -sf localhost:5173; do sleep 0.1; done")
    expect(page.stdout).to_equal("served\n")


@evaluate("secrets", agent=shell, environment=Environment("keyed", secrets=["APP_KEY"]))
async def secrets(c):
    turn = await c.send(
        'echo "$AGENT_KEY $APP_KEY <$OTHER_KEY>" | tee keys.txt; echo $AGENT_KEY >&2\n'
        'printf %.9s "$AGENT_KEY"; sleep 0.3; echo "${AGENT_KEY#?????????}"\n'
        'printf %s "$AGENT_KEY" | base64 > encoded.txt; exit 1'
    )
    assert turn.text == "[redacted] [redacted] <>\n[redacted]"
    assert "+[redacted] [redacted] <>" in turn.diff
    assert (await c.exec('echo "<$AGENT_KEY> $APP_KEY"')).stdout == "<> [redacted]\n"
    assert await c.read_file("keys.txt") == b"[redacted] [redacted] <>\n"
    assert not any(name.endswith("_KEY") for name in os.environ)


@evaluate("spelled out", agent=own)
async def spelled_out(c):
    turn = await c.send('printf "say %.9s\\n" "$AGENT_KEY"; echo "say ${AGENT_KEY#?????????}"')
    assert turn.text == "[redacted]"


@evaluate("own agent", agent=own)
async def own_agent(c):
    first = await c.send("echo session s1; echo tokens 100; echo tokens 200; echo say $OWN_BASE_URL")
    assert (first.text, first.usage.tokens, round(first.usage.cost, 6)) == ("http://gateway.test", 300, 0.3)
    assert (await c.send("echo say $SESSION")).text == "s1"


@evaluate("own gateway", agent=Own(base_url="http://mine.test"))
async def own_gateway(c):
    assert (await c.send("echo say $OWN_BASE_URL")).text == "http://mine.test"


class Resuming(Own):
    reports_session = True


@evaluate("cannot resume", agent=Resuming())
async def cannot_resume(c):
    await c.send("echo session s1")
    await c.send("echo say still here")
    c.log("two turns")
    expect(bool(await c.send("echo no such conversation >&2; exit 1"))).to_equal(True)


class Prying(Own):
    base_url_variable = "OTHER_KEY"


@evaluate("prying", agent=Prying())
async def prying(c):
    assert (await c.send('echo "say <$OTHER_KEY>"')).text == "<>"


@evaluate("long output", agent=shell)
async def long_output(c):
    turn = await c.send("head -c 12000000 /dev/zero | tr '\\0' x; echo; seq 50000")
    assert turn.text.split("\n") == ["x" * 12_000_000, *map(str, range(1, 50_001))]


@evaluate("flood", agent=shell)
async def flood(c):
    turn = await c.send("cat /dev/zero")
    assert turn.status == "failed"
    assert len(turn.text) < 34_000_000


@evaluate("timeout", agent=own, timeout=4)
async def timeout(c):
    await c.send("echo tokens 500; echo half > half.txt; echo say working; sleep 600")


@evaluate("given up", agent=shell)
async def given_up(c):
    turn = asyncio.create_task(c.send("echo $$ > pid; exec sleep 600"))
    await c.exec("until [ -s pid ]; do sleep 0.05; done")
    turn.cancel()
    await asyncio.wait([turn])
    await c.exec("while kill -0 $(cat pid); do sleep 0.05; done")
    assert (await c.send("echo again")).text == "again"


REFUSALS = {
    "401": "echo refused 401; sleep 600",
    "403": "echo refused 403; exit 0",
    "529": "echo tokens 10; echo refused 529; exit 0",
    "first 400": "echo refused 400; exit 1",
    "later 400": "echo say long; echo refused 400; exit 1",
    "parser": "echo crash; sleep 600",
}


@evaluate("refused", agent=own, cases=REFUSALS)
async def refused(c):
    c.log(json.dumps((await c.send(c.case)).status))


@evaluate("waits for the provider", agent=own, timeout=4)
async def waits(c):
    assert await c.send("echo refused 429; sleep 4.5; echo say at last")


@evaluate("standard error", agent=own, timeout=4)
async def standard_error(c):
    turn = await c.send(
        "printf 'say ou'; printf 'say %.9s' $AGENT_KEY >&2; sleep 0.2; echo t; sleep 0.2\n"
        'echo "${AGENT_KEY#?????????}" >&2; echo refused 429 >&2; sleep 4.5; echo say .'
    )
    assert (turn.text, turn.status) == ("out[redacted].", "completed")


class Killer(agents.Command):
    """Like the real agents, it runs commands in `bash -c`, in process groups that it kills."""

    def command(self, session):
        return f"{keep_servers()}\nexec python3 -"


START = """
import os, subprocess, time
def stop(command, mark, signal):
    arguments = ["bash", "-c", f"echo up; {command}"]
    shell = subprocess.Popen(arguments, stdout=subprocess.PIPE, start_new_session=True)
    shell.stdout.readline()
    while not os.path.exists(mark) or not os.path.getsize(mark):
        time.sleep(0.05)
    os.killpg(shell.pid, signal)
    shell.wait()
"""


@evaluate("outlives", agent=Killer("unused"))
async def outlives(c):
    turn = await c.send(
        START
        + """
talk = "cat; printf $BASH_ENV. >&2; printf ! >/dev/stdout; echo >/dev/stderr; exit 7"
done = subprocess.run(["bash", "-c", talk], input=b"in", capture_output=True)
print(done.returncode, done.stdout, done.stderr)
for number in 2, 9:
    stop(f"echo $$ > {number}; exec sleep 600", str(number), number)
os.system("while kill -0 $(cat 2) || kill -0 $(cat 9); do sleep 0.1; done")
stop("echo $$ > left; while echo tick; do sleep 0.1; done", "left", 9)
"""
    )
    assert turn.text == "7 b'in!' b'.\\n'"
    assert await c.exec("sleep 3.5; kill -0 $(cat left)")
