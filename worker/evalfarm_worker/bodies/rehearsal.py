"""The preflight's import of the eval files, in a process such as a body gets."""

import asyncio

from evalfarm.core.errors import WorkerLost
from evalfarm.core.tasks import alongside
from evalfarm.durations import describe
from evalfarm_worker.bodies import wire
from evalfarm_worker.bodies.forks import Fork, Forks
from evalfarm_worker.bodies.listening import IMPORT_SECONDS, cause_of_death, messages_from
from evalfarm_worker.bundles import Project


async def import_problems(forks: Forks, project: Project) -> list[str]:
    """Imports every eval file of a run, and says what is missing."""
    evals: dict[str, list[str]] = {}
    for spec in project.plan.evals:
        evals.setdefault(spec.file, []).append(spec.name)

    async def discard_output(fork: Fork) -> None:
        while await asyncio.get_running_loop().sock_recv(fork.output, wire.READ_BYTES):
            pass

    try:
        async with forks.fork() as fork, alongside(discard_output(fork)), asyncio.timeout(IMPORT_SECONDS):
            async for _, _, arguments in messages_from(fork, {"root": str(project.root), "evals": evals}):
                return list(arguments["problems"])
    except TimeoutError:
        return [f"importing the eval files took a worker more than {describe(IMPORT_SECONDS)}"]
    if isinstance(death := cause_of_death(fork), WorkerLost):
        raise death
    return [f"while its files were imported, {death}"]
