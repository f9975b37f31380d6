"""Fair turns: which runs get the free slots."""

from collections import Counter
from collections.abc import Mapping, Sequence

from evalfarm.core.api import Capacity
from evalfarm.core.jobs import Job
from evalfarm_scheduler.dispatch.agenda import Agenda, Lane


def take_turns(runs: Sequence[Agenda], free_slots: int, agent_limits: Mapping[str, int]) -> list[Job]:
    """Each slot goes to the run that holds the fewest, and among those to the one that has waited longest."""
    jobs: list[Job] = []
    load = _load(runs)
    turn = max((run.last_turn for run in runs), default=0)
    hungry = list(runs)
    while hungry and len(jobs) < free_slots:
        run = min(hungry, key=lambda run: (len(run.in_flight), run.last_turn, run.progress.order.created_at))
        if job := run.next_job(_full(load, agent_limits)):
            jobs.append(job)
            load[run.in_flight[job.id]] += 1
            turn = run.last_turn = turn + 1
        else:
            hungry.remove(run)
    return jobs


def why_waiting(
    run: Agenda, runs: Sequence[Agenda], workers: Capacity, agent_limits: Mapping[str, int]
) -> str | None:
    """What holds up a run that has work and is doing none."""
    if not workers.count:
        return "waiting for a worker; none is connected to the farm"
    if run.in_flight or not (lanes := run.waiting_lanes()):
        return None
    if set(lanes) <= _full(_load(runs), agent_limits):
        limits = ", ".join(f"{agent_limits[lane]} of {lane}" for lane in lanes if lane)
        return f"waiting for an agent; the farm runs at most {limits} at once"
    return "waiting for a free slot; other runs hold them all, and this run gets the next"


def _load(runs: Sequence[Agenda]) -> Counter[Lane]:
    return sum((run.load for run in runs), Counter[Lane]())


def _full(load: Counter[Lane], agent_limits: Mapping[str, int]) -> set[Lane]:
    return {agent for agent, limit in agent_limits.items() if load[agent] >= limit}
