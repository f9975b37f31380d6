"""Small projects, and ways to watch a command as it runs."""

import re
import textwrap

IMPORTS = "from evalfarm import Compare, Environment, Question, agents, evaluate, expect, group\n"

TRIVIAL = """
    @evaluate("trivial")
    async def trivial(c):
        expect(await c.exec("true"), "runs").to_succeed()
"""


def evals(source, name="evals/a_eval.py"):
    """An eval file whose line 1 is the imports, so that `source` starts on line 2."""
    return {name: IMPORTS + textwrap.dedent(source).lstrip("\n")}


def gated(gate):
    """One quick eval, and one that says "waiting" and then lasts until the file `gate` exists."""
    return evals(f"""
        import asyncio, pathlib

        @evaluate("quick")
        async def quick(c):
            pass

        @evaluate("slow")
        async def slow(c):
            await c.exec("sleep 600", background=True)
            c.log("waiting")
            while not pathlib.Path({str(gate)!r}).exists():
                await asyncio.sleep(0.05)
            c.log("released")
    """)


def read_until(stream, *wanted):
    """Reads a command's output until all of `wanted` has appeared."""
    seen = ""
    while not all(text in seen for text in wanted):
        line = stream.readline()
        assert line, f"the output ended before {wanted}:\n{seen}"
        seen += line
    return seen


def run_id(output):
    return re.search(r"Run ([0-9a-f]{12})", output)[1]
