"""Inspect's side of benchmarks/project/evals/pods_eval.py."""

import json
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

import workload
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import SandboxEnvironmentSpec, sandbox
from k8s_sandbox import K8sSandboxEnvironmentConfig

_POD = SandboxEnvironmentSpec("k8s", K8sSandboxEnvironmentConfig(chart=str(Path("chart").resolve())))


@task
def busy(samples: int) -> Task:
    async def work() -> dict[str, float]:
        await workload.read_each(_run)
        return {}

    dataset = [Sample("go", files=workload.FILES) for _ in range(samples)]
    return Task(dataset, solver=_reporting(work), sandbox=_POD)


@task
def calls(samples: int) -> Task:
    async def work() -> dict[str, float]:
        began = transcript().events[0].timestamp.timestamp()
        box = sandbox()
        figures = await workload.time_calls(
            _run, box.write_file, lambda path: box.read_file(path, text=False)
        )
        return {**figures, "began": began}

    return Task([Sample("go") for _ in range(samples)], solver=_reporting(work), sandbox=_POD)


async def _run(command: str) -> str:
    result = await sandbox().exec(command.split())
    assert result.success, result
    return str(result.stdout)


@solver
def _reporting(work: Callable[[], Awaitable[dict[str, float]]]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        figures = await work()
        with Path(os.environ["BENCH_FIGURES"]).open("a") as file:
            print(json.dumps(figures), file=file)
        return state

    return solve
