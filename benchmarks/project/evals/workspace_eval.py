"""Turns in the folder `tree`, which the benchmark fills. The agent is a shell, and the prompt its script."""

import time

from evalfarm import Context, Environment, agents, evaluate

_EDITS = {
    "few": "for file in $(ls part-0/* | head -n 10); do echo '// few' >>$file; done",
    "all": "for file in */*; do echo '// all' >>$file; done",
}


@evaluate("edits", environment=Environment("tree", workspace="tree"), agent=agents.Command("sh"))
async def edits(c: Context) -> None:
    for name, script in _EDITS.items():
        began = time.perf_counter()
        turn = await c.send(script)
        c.score(name, time.perf_counter() - began)
        assert f"+// {name}" in turn.diff
