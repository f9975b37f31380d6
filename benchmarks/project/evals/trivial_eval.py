"""The least that a run can do."""

from evalfarm import Context, evaluate


@evaluate("trivial")
async def trivial(c: Context) -> None:
    assert await c.exec("true")
