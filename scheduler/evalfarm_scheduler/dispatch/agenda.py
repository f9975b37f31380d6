"""What a run has left to do, stage by stage: its preflight, its attempts, its questions. No I/O."""

from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterable
from typing import Literal

from evalfarm.core.jobs import PREFLIGHT, Job, is_attempt
from evalfarm.core.plan import find_attempt, interleave
from evalfarm.core.records.questions import Pair
from evalfarm.core.records.run import Status
from evalfarm.usage import Usage
from evalfarm_scheduler.dispatch.progress import Progress
from evalfarm_scheduler.pairs import pair_up

#: Jobs wait in one lane per agent, so that an agent at the farm's limit holds up no other.
Lane = str | None

Stage = Literal["preflight", "attempts", "questions", "over"]


class Agenda:
    def __init__(self, progress: Progress, in_flight: Iterable[str] = (), *, cancelled: bool = False) -> None:
        self.id = progress.order.id
        self.progress = progress
        self.cancelled = cancelled
        #: When this run last had a turn, on the count that `take_turns` keeps.
        self.last_turn = 0
        self.in_flight: dict[str, Lane] = {}
        self.load: Counter[Lane] = Counter()
        self.pairs: dict[str, Pair] = {}
        self.running_spend = Usage()
        self._stage: Stage = "preflight"
        self._lanes: defaultdict[Lane, deque[tuple[int, str]]] = defaultdict(deque)
        for job in in_flight:
            self._fly(job)
        self._add([PREFLIGHT])
        self.advance()

    @property
    def has_budget(self) -> bool:
        options = self.progress.order.options
        return bool(options.max_cost or options.max_tokens)

    @property
    def halted(self) -> Status | None:
        """Why no further job may start."""
        options, spent = self.progress.order.options, self.progress.spent + self.running_spend
        if self.cancelled:
            return "cancelled"
        if self.progress.preflight and self.progress.preflight.problems:
            return "refused"
        # Rounding keeps ten turns at $0.10 from falling short of $1.
        if options.max_cost and round(spent.cost, 9) >= options.max_cost:
            return "budget"
        return "budget" if options.max_tokens and spent.tokens >= options.max_tokens else None

    @property
    def ending(self) -> Status | None:
        """The status that the run ends with, once there is nothing to wait for."""
        if self.in_flight:
            return None
        if self._stage == "over":
            return "cancelled" if self._cut_short() else "complete"
        return self.halted

    @property
    def waiting(self) -> int:
        return sum(map(len, self._lanes.values()))

    def waiting_lanes(self) -> list[Lane]:
        return [lane for lane in list(self._lanes) if self._head(lane)]

    def next_job(self, full_lanes: Container[Lane]) -> Job | None:
        """Takes the first job in the plan's order that may start now."""
        concurrency = self.progress.order.options.concurrency
        if self.halted or (concurrency and len(self.in_flight) >= concurrency):
            return None
        lanes = [lane for lane in self.waiting_lanes() if lane not in full_lanes]
        if not lanes:
            return None
        _, job = self._lanes[min(lanes, key=lambda lane: self._lanes[lane][0])].popleft()
        self._fly(job)
        counts_cost = self.progress.order.options.max_cost is not None
        return Job(run=self.id, id=job, pair=self.pairs.get(job), counts_cost=counts_cost)

    def land(self, job: str) -> None:
        """The job is no longer in flight. If it has no result, it goes first in its lane."""
        if job in self.in_flight:
            lane = self.in_flight.pop(job)
            self.load[lane] -= 1
            if not self.progress.is_done(job):
                self._lanes[lane].appendleft((-1, job))
        self.advance()

    def advance(self) -> None:
        """Moves on past each stage that has nothing left to wait for."""
        while self._stage != "over" and self._stage_is_done():
            if self._stage == "preflight":
                self._stage = "attempts"
                self._add(attempt.id for attempt in interleave(self.progress.cells))
            elif self._stage == "attempts" and not self._cut_short():
                self._stage = "questions"
                pairs = pair_up(self.progress.plan, self.progress.finished_attempts())
                self.pairs = {pair.id: pair for pair in pairs}
                self._add(self.pairs)
            else:
                self._stage = "over"

    def _stage_is_done(self) -> bool:
        if self._stage == "preflight":
            return bool(self.progress.preflight and not self.progress.preflight.problems)
        # After a restart, jobs of the next stage may be in flight already.
        busy = any(self._stage == "questions" or is_attempt(job) for job in self.in_flight)
        return not busy and not self.waiting_lanes()

    def _cut_short(self) -> bool:
        return self.cancelled and any(each.outcome == "cancelled" for each in self.progress.attempts.values())

    def _add(self, jobs: Iterable[str]) -> None:
        for place, job in enumerate(jobs):
            if not self.progress.is_done(job) and job not in self.in_flight:
                self._lanes[self._lane(job)].append((place, job))

    def _head(self, lane: Lane) -> bool:
        """Drops what is done or blocked from the front of a lane, and says whether a job is left."""
        jobs = self._lanes[lane]
        while jobs and self._is_off(jobs[0][1]):
            jobs.popleft()
        return bool(jobs)

    def _is_off(self, job: str) -> bool:
        if self.progress.is_done(job):
            return True
        cells, breaker = self.progress.cells, self.progress.breaker
        return bool(breaker.broken and is_attempt(job) and breaker.blocker(find_attempt(cells, job).cell))

    def _fly(self, job: str) -> None:
        lane = self.in_flight[job] = self._lane(job)
        self.load[lane] += 1

    def _lane(self, job: str) -> Lane:
        return find_attempt(self.progress.cells, job).cell.agent_name if is_attempt(job) else None
