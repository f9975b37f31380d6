"""One run of evals that each end in their own way, beside one another."""

from pathlib import Path

import pytest

from tests.farm import Project

EVALS = """
import asyncio, os, subprocess, sys, time
from evalfarm import Environment, FileMissing, evaluate, expect, group
from neighbour import GREETING

@evaluate("passes", cases={"small": {"n": 1}, "large": {"n": 100}}, runs=2)
async def _(c):
    expect(await c.exec("echo hello"), "runs").to_succeed()
    expect(await c.exec("echo hello"), "says").to_contain(GREETING)
    c.score("n", c.case["n"] + c.attempt.number)

@evaluate("goes on after a check")
async def _(c):
    expect(await c.exec("echo broken >&2; exit 3"), "builds").to_succeed()
    expect(1 + 1, "adds").to_equal(2)

@evaluate("stops at an assert")
async def _(c):
    assert await c.exec("false"), "it should work"
    c.log("unreachable")

@evaluate("reads a missing file")
async def _(c):
    await c.read_file("nothing.txt")

@evaluate("catches a missing file")
async def _(c):
    try:
        await c.read_file("nothing.txt")
    except FileMissing:
        expect(True, "caught").to_pass()

@evaluate("raises")
async def _(c):
    open("not-in-the-project.txt")

@evaluate("forgets to await")
async def _(c):
    c.exec("false")

@evaluate("leaves a call running")
async def _(c):
    asyncio.create_task(c.exec("sleep 60"))
    await asyncio.sleep(0.05)

@evaluate("forgets the matcher")
async def _(c):
    expect(await c.exec("false"), "builds")

@evaluate("expects a call")
async def _(c):
    expect(c.exec("false")).to_succeed()

@evaluate("gives a wrong argument")
async def _(c):
    await c.exec(["ls"])

@evaluate("gives up on a call")
async def _(c):
    try:
        await asyncio.wait_for(c.exec("sleep 600"), 0.2)
    except TimeoutError:
        results = await asyncio.gather(*(c.exec(f"echo {n}") for n in range(5)))
        expect([result.stdout for result in results], "in order").to_equal([f"{n}\\n" for n in range(5)])

async def check_the_build(c):
    assert await c.exec("false")

async def check_later():
    await asyncio.sleep(60)
    assert False

@evaluate("forgets to await its own function")
async def _(c):
    check_the_build(c)

@evaluate("forgets a task that failed")
async def _(c):
    task = asyncio.create_task(check_the_build(c))
    await asyncio.wait([task])

@evaluate("forgets a task that is still going")
async def _(c):
    asyncio.create_task(check_later())

@evaluate("cancels what it started")
async def _(c):
    tasks = [asyncio.create_task(each) for each in (c.exec("sleep 60"), check_later())]
    await c.exec("true")
    for task in tasks:
        task.cancel()

@evaluate("returns a failure")
async def _(c):
    return await c.exec("exit 4")

@evaluate("returns False")
async def _(c):
    return 1 == 2

@evaluate("returns early")
async def _(c):
    return expect(1, "adds").to_equal(2)

@evaluate("prints")
async def _(c):
    print("one")
    c.log("two \\udcff")
    print("three", file=sys.stderr, end="")
    subprocess.run(["echo", "from a child"])

@evaluate("floods")
async def _(c):
    for n in range(50_000):
        print(n)

@evaluate("looks at its variables")
async def _(c):
    expect([name for name in os.environ if "EVALFARM" in name or name == "PRIVATE"], "none").to_equal([])

with group("hostile", timeout="2s"):
    @evaluate("sleeps")
    async def _(c):
        print("about to hang", subprocess.Popen(["sleep", "600"]).pid)
        time.sleep(600)

    @evaluate("loops")
    async def _(c):
        while True:
            pass

    @evaluate("eats memory", timeout="2m")
    async def _(c):
        hoard = []
        while True:
            hoard.append(bytearray(20_000_000))

    @evaluate("exits")
    async def _(c):
        os._exit(0)

    @evaluate("calls sys.exit")
    async def _(c):
        sys.exit(0)

    @evaluate("crashes")
    async def _(c):
        os.kill(os.getpid(), 11)

    @evaluate("sets up slowly", environment=Environment("slow", setup=["sleep 3"]))
    async def _(c):
        c.log("the clock starts here")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {"evals/all_eval.py": EVALS, "evals/neighbour.py": "GREETING = 'hello'"}
    project = Project(tmp_path_factory.mktemp("bodies") / "project", files)
    return project.run(env={"PRIVATE": "x", "EVALFARM_BODY_MEMORY_MIB": 300})


@pytest.mark.parametrize(
    ("name", "outcome", "reason"),
    [
        ("goes on after a check", "fail", "builds: `echo broken >&2; exit 3` exited with 3\nbroken"),
        ("stops at an assert", "fail", 'evals/all_eval.py:19: assert await c.exec("false")'),
        ("reads a missing file", "fail", "nothing.txt"),
        ("catches a missing file", "pass", None),
        ("raises", "error", "evals/all_eval.py:35: FileNotFoundError"),
        ("forgets to await", "error", "evals/all_eval.py:39: c.exec() was never awaited"),
        ("leaves a call running", "error", "c.exec() was never awaited"),
        ("forgets the matcher", "error", "evals/all_eval.py:48: expect() has no matcher"),
        ("expects a call", "error", "put `await` before it"),
        ("gives a wrong argument", "error", "c.exec: command: Input should be a valid string"),
        ("gives up on a call", "pass", None),
        ("forgets to await its own function", "error", "check_the_build() was never awaited"),
        ("forgets a task that failed", "fail", 'assert await c.exec("false")'),
        ("forgets a task that is still going", "error", "check_later() was never awaited"),
        ("cancels what it started", "pass", None),
        ("returns a failure", "fail", "the body's result: `exit 4` exited with 4"),
        ("returns False", "fail", "the body's result: expected True, got False"),
        ("returns early", "fail", "adds: expected 2, got 1"),
        ("looks at its variables", "pass", None),
        ("hostile / sleeps", "fail", "timeout of 2s ran out"),
        ("hostile / loops", "fail", "timeout of 2s ran out"),
        ("hostile / eats memory", "error", "ran out of memory"),
        ("hostile / exits", "error", "exited with code 0"),
        ("hostile / calls sys.exit", "error", "SystemExit"),
        ("hostile / crashes", "error", "SIGSEGV"),
        ("hostile / sets up slowly", "pass", None),
    ],
)
def test_each_body_ends_its_own_attempt_and_no_other(run, name, outcome, reason):
    attempt = run.attempt(name)
    assert (attempt["outcome"], attempt["tries"]) == (outcome, 1), attempt["reason"]
    assert reason in attempt["reason"] if reason else attempt["reason"] is None


def test_cases_and_runs_multiply_and_scores_are_averaged_per_cell(run):
    assert [attempt["outcome"] for attempt in run.attempts("passes")] == ["pass"] * 4
    cells = [cell for cell in run.record["cells"] if cell["eval"] == "passes"]
    assert {cell["case"]: cell["scores"] for cell in cells} == {"small": {"n": 2.5}, "large": {"n": 101.5}}


def test_a_failed_check_lets_the_body_go_on_and_an_assert_does_not(run):
    checks = run.attempt("goes on after a check")["checks"]
    assert [(check["label"], check["passed"]) for check in checks] == [("builds", False), ("adds", True)]
    assert "unreachable" not in run.output


def test_all_that_a_body_prints_is_logged(run):
    lines = run.file(run.attempt("prints"), "log.txt").read_text().splitlines()
    assert [line for line in lines if line != "from a child"] == ["one", "two ?", "three"]
    assert "from a child" in lines


def test_a_flood_of_lines_is_cut_and_says_so(run):
    assert len(run.file(run.attempt("floods"), "log.txt").read_text().splitlines()) == 10_000
    assert "the rest are dropped" in run.output


def test_a_hung_body_keeps_its_last_line_and_loses_its_children(run):
    pid = run.file(run.attempt("hostile / sleeps"), "log.txt").read_text().split()[-1]
    stat = Path(f"/proc/{pid}/stat")
    assert not stat.exists() or stat.read_text().split()[2] == "Z"


def test_a_missing_import_or_file_is_named_once_before_any_sandbox_starts(remote_project, tmp_path):
    (tmp_path / "only_on_the_client.py").touch()
    body = "from evalfarm import evaluate\n{}\n@evaluate('{}', runs=5)\nasync def _(c): pass\n"
    remote_project.write(
        {
            ".gitignore": "ignored.txt",
            "ignored.txt": "",
            "evals/a_eval.py": body.format("import only_on_the_client", "a"),
            "evals/b_eval.py": body.format("import only_on_the_client", "b"),
            "evals/c_eval.py": body.format("open('ignored.txt').close()", "c"),
        }
    )
    result = remote_project.command("run", env={"PYTHONPATH": tmp_path})
    assert result.code == 2
    assert result.output.count("No module named 'only_on_the_client'") == 1
    assert result.output.count("'ignored.txt'") == 1
    record = remote_project.command("show", "latest", "--json").record
    assert {attempt["tries"] for attempt in record["attempts"]} == {0}
