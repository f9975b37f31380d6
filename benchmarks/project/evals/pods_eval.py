"""evalfarm's side of benchmarks/peers/inspect_files/tasks.py."""

import functools

import workload

from evalfarm import Context, Environment, evaluate


@evaluate("busy", environment=Environment("files", files=workload.FILES))
async def busy(c: Context) -> None:
    await workload.read_each(functools.partial(_run, c))


@evaluate("calls")
async def calls(c: Context) -> None:
    figures = await workload.time_calls(functools.partial(_run, c), c.write_file, c.read_file)
    figures["folder"] = await workload.timed(c.upload("small", "folder"))
    assert len((await _run(c, "ls folder")).split()) == len(workload.SMALL_FILES)
    for name, figure in figures.items():
        c.score(name, figure)


async def _run(c: Context, command: str) -> str:
    result = await c.exec(command)
    assert result, result
    return str(result.stdout)
