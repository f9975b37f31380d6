"""A sweep of many cases, for stand-in workers, which never run its body."""

import os

from evalfarm import Context, evaluate

_CASES = {f"case {number}": number for number in range(int(os.environ["BENCH_CASES"]))}


@evaluate("sweep", cases=_CASES, history={"artifacts": os.environ.get("BENCH_KEEP", "all")})
async def sweep(c: Context) -> None:
    assert await c.exec("true")
