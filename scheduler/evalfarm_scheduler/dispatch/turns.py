"""Fair turns: which runs get the free slots."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from evalfarm.core.api import Capacity
from evalfarm.core.jobs import Job
from evalfarm_scheduler.dispatch.agenda import Agenda, Lane


def take_turns(runs: Sequence[Agenda], free_slots: int, agent_limits: Mapping[str, int]) -> list[Job]:
    """Each slot goes to the run that holds the fewest, and among those to the one that has waited longest."""

    def claim(index: int) -> tuple[int, int, datetime, int]:
        run = runs[index]
        return len(run.in_flight), run.last_turn, run.progress.order.created_at, index

    jobs: list[Job] = []
    load = _load(runs)
    turn = max((run.last_turn for run in runs), default=0)
    hungry = sorted(map(claim, range(len(runs))))
    while hungry and len(jobs) < free_slots:
        run = runs[index := heapq.heappop(hungry)[-1]]
        if job := run.next_job(_full(load, agent_limits)):
            jobs.append(job)
            load[run.in_flight[job.id]] += 1
            turn = run.last_turn = turn + 1
            heapq.heappush(hungry, claim(index))
    return jobs


def why_waiting(runs: Sequence[Agenda], workers: Capacity, agent_limits: Mapping[str, int]) -> dict[str, str]:
    """What holds up each run that has work and is doing none."""
    full = _full(_load(runs), agent_limits)

    def reason(run: Agenda) -> str | None:
        if not workers.count:
            return "waiting for a worker; none is connected to the farm"
        if run.in_flight or not (lanes := run.waiting_lanes()):
            return None
        if full.issuperset(lanes):
            limits = ", ".join(f"{agent_limits[lane]} of {lane}" for lane in lanes if lane)
            return f"waiting for an agent; the farm runs at most {limits} at once"
        return "waiting for a free slot; other runs hold them all, and the runs take turns"

    return {run.id: text for run in runs if (text := reason(run))}


def _load(runs: Sequence[Agenda]) -> Counter[Lane]:
    return sum((run.load for run in runs), Counter[Lane]())


def _full(load: Counter[Lane], agent_limits: Mapping[str, int]) -> set[Lane]:
    return {agent for agent, limit in agent_limits.items() if load[agent] >= limit}
