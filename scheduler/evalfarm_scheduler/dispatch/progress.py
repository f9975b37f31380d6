"""What a run has done so far, and what each ended try means for it. No I/O."""

from collections import defaultdict
from datetime import datetime

from evalfarm.core import layout
from evalfarm.core.jobs import PREFLIGHT, Preflight, Report
from evalfarm.core.ledger.lead import Ending
from evalfarm.core.outcomes import MAX_ERRORS_IN_A_ROW, MAX_TRIES, ruling_for
from evalfarm.core.plan import Plan, PlannedAttempt, find_attempt, interleave
from evalfarm.core.records.attempt import AbandonedTry, AttemptRecord
from evalfarm.core.records.questions import Answer, Pair
from evalfarm.core.records.run import RunOrder, RunRecord, Status
from evalfarm.usage import Usage
from evalfarm_scheduler.dispatch.breaker import Breaker
from evalfarm_scheduler.summary import summarize

_NOT_STARTED: dict[Status, str] = {
    "cancelled": "the run was cancelled",
    "budget": "the run's budget was spent",
    "refused": "the run was refused",
}


class Progress:
    def __init__(self, order: RunOrder, plan: Plan) -> None:
        self.order = order
        self.plan = plan
        self.cells = plan.cells()
        self.preflight: Preflight | None = None
        self.attempts: dict[str, AttemptRecord] = {}
        self.answers: dict[str, Answer] = {}
        self.spent = Usage()
        self.breaker = Breaker()
        self._abandoned: defaultdict[str, dict[str, Report]] = defaultdict(dict)

    def is_done(self, job: str) -> bool:
        return (
            job in self.attempts or job in self.answers or (job == PREFLIGHT and self.preflight is not None)
        )

    def apply(self, report: Report) -> bool:
        """Takes in a report of the journal. A job's first result stands, and a repeat gives False."""
        if report.abandoned:
            if report.try_id in self._abandoned[report.job]:
                return False
            self._abandoned[report.job][report.try_id] = report
        elif self.is_done(report.job):
            return False
        elif report.attempt:
            self.attempts[report.job] = report.attempt
            self.breaker.observe(find_attempt(self.cells, report.job).cell, report.attempt)
        elif report.answer:
            self.answers[report.job] = report.answer
        else:
            self.preflight = report.preflight
        if not report.carried:
            self.spent += report.usage
        return True

    def rule(self, ending: Ending, pair: Pair | None) -> Report:
        """The journal's report for an ended try: the job's result, or an abandoned try if it has another."""
        report = ending.report or _lost(ending)
        tries = 1 + sum(not earlier.free for earlier in self._abandoned.get(ending.job, {}).values())
        fault = report.abandoned or _fault(report)
        if fault and (report.free or (ruling_for(fault.cause).tried_again and tries < MAX_TRIES)):
            return Report(job=report.job, try_id=report.try_id, abandoned=fault, free=report.free)
        if report.abandoned:
            report = self._give_up(report.job, report.abandoned, pair)
        if not report.attempt:
            return report
        record = report.attempt.model_copy(update={"tries": tries, "abandoned": self._tries_lost(report.job)})
        return report.model_copy(update={"attempt": record})

    def finished_attempts(self) -> list[AttemptRecord]:
        """In the plan's order."""
        return sorted(self.attempts.values(), key=lambda record: tuple(map(int, record.id.split("-"))))

    def record(self, status: Status, finished_at: datetime | None = None) -> RunRecord:
        """With `finished_at`, the attempts that never started get their outcome too."""
        attempts = self.finished_attempts()
        if finished_at:
            planned = sorted(interleave(self.cells), key=lambda each: (each.cell.index, each.number))
            attempts = [self.attempts.get(each.id) or self._unstarted(each, status) for each in planned]
        return summarize(
            self.order,
            self.plan,
            attempts,
            list(self.answers.values()),
            status=status,
            spent=self.spent,
            problems=self.preflight.problems if self.preflight else [],
            finished_at=finished_at,
        )

    def _tries_lost(self, job: str) -> list[AbandonedTry]:
        return [report.abandoned for report in self._abandoned.get(job, {}).values() if report.abandoned]

    def _give_up(self, job: str, fault: AbandonedTry, pair: Pair | None) -> Report:
        if job == PREFLIGHT:  # the attempts will meet the fault themselves, and name it
            notes = [f"the evals could not be checked in advance: {fault.reason}"]
            return Report(job=job, try_id=fault.try_id, preflight=Preflight(notes=notes))
        if pair:
            answer = Answer(
                id=job,
                first_attempt=pair.first.id,
                second_attempt=pair.second.id,
                result="error",
                reasoning=[fault.reason],
                usage=fault.usage,
            )
            return Report(job=job, try_id=fault.try_id, answer=answer)
        attempt = find_attempt(self.cells, job)
        record = AttemptRecord.of(
            attempt,
            outcome="error",
            cause=fault.cause,
            reason=fault.reason,
            dir=layout.try_dir(attempt, fault.try_id),
            usage=fault.usage,
        )
        return Report(job=job, try_id=fault.try_id, attempt=record)

    def _unstarted(self, attempt: PlannedAttempt, status: Status) -> AttemptRecord:
        if blocker := self.breaker.blocker(attempt.cell):
            outcome, cause = "error", blocker.cause
            reason = f"not started, after {MAX_ERRORS_IN_A_ROW} errors in a row: {blocker.reason}"
        else:
            outcome, cause, reason = "cancelled", "cancelled", _NOT_STARTED[status]
        return AttemptRecord.of(
            attempt,
            outcome=outcome,
            cause=cause,
            reason=reason,
            tries=0,
            dir=layout.try_dir(attempt, "unstarted"),
            abandoned=self._tries_lost(attempt.id),
        )


def _lost(ending: Ending) -> Report:
    reason = "its worker died, or fell silent for longer than its lease"
    fault = AbandonedTry(try_id=ending.try_id, cause="worker_lost", reason=reason, usage=ending.spent)
    return Report(job=ending.job, try_id=ending.try_id, abandoned=fault)


def _fault(report: Report) -> AbandonedTry | None:
    return report.attempt.given_up() if report.attempt and report.attempt.outcome == "error" else None
