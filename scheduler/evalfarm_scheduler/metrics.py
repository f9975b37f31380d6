"""What a scheduler tells Prometheus. Only the leader counts, so the sum over schedulers is the farm's."""

from collections import Counter as Tally
from collections.abc import Sequence

from prometheus_client import Counter, Gauge

from evalfarm.core.api import Capacity
from evalfarm.core.jobs import Report
from evalfarm.core.outcomes import RULINGS
from evalfarm.core.records.run import RunRecord, RunSummary

LEADING = Gauge("evalfarm_scheduler_leading", "1 on the scheduler that dispatches.")
ATTEMPTS = Counter("evalfarm_attempts", "Attempts that got their outcome.", ["outcome", "cause"])
RETRIES = Counter("evalfarm_retries", "Tries that were abandoned, and their job started again.", ["cause"])
TOKENS = Counter("evalfarm_tokens", "Tokens spent by agents, judges, journeys and questions.", ["direction"])
COST = Counter("evalfarm_cost_dollars", "What those tokens cost.")
RECLAIMED_PODS = Counter("evalfarm_reclaimed_pods", "Sandbox pods deleted because no lease covered them.")
RETENTION_FILES = Counter("evalfarm_retention_deleted_files", "Files removed when runs ended.")
RETENTION_BYTES = Counter("evalfarm_retention_deleted_bytes", "The size of those files.")

QUEUE_DEPTH = Gauge("evalfarm_queue_depth", "Messages that wait in a queue.", ["queue"])
MEMBERS = Gauge("evalfarm_queue_consumers", "Live workers (attempts) or capture nodes (captures).", ["queue"])
WAITING = Gauge("evalfarm_attempts_waiting", "Jobs of runs in progress that wait for a slot.")
RUNS = Gauge("evalfarm_runs_in_progress", "Runs that the leader is driving.")

_LATEST = ["project", "profile"]
PASS_RATE = Gauge("evalfarm_project_pass_ratio", "Pass rate of the latest complete run.", _LATEST)
REGRESSED = Gauge("evalfarm_project_regressed", "1 if the latest complete run regressed.", _LATEST)
FINISHED_AT = Gauge("evalfarm_project_finished_timestamp_seconds", "When that run finished.", _LATEST)

# A series that starts at 0 lets `increase` see its first event.
ATTEMPTS.labels("pass", "none")
for _ruling in RULINGS:
    ATTEMPTS.labels(_ruling.outcome, _ruling.cause)
    if _ruling.tried_again:
        RETRIES.labels(_ruling.cause)
for _direction in ("input", "output"):
    TOKENS.labels(_direction)


def count(report: Report) -> None:
    if report.attempt:
        ATTEMPTS.labels(report.attempt.outcome, report.attempt.cause or "none").inc()
    if report.abandoned:
        RETRIES.labels(report.abandoned.cause).inc()
    TOKENS.labels("input").inc(max(0, report.usage.input_tokens))
    TOKENS.labels("output").inc(max(0, report.usage.output_tokens))
    COST.inc(max(0, report.usage.cost))


def count_unstarted(record: RunRecord) -> None:
    unstarted = Tally((attempt.outcome, attempt.cause) for attempt in record.attempts if not attempt.tries)
    for labels, attempts in unstarted.items():
        ATTEMPTS.labels(*labels).inc(attempts)


def show_queue(queue: str, capacity: Capacity) -> None:
    QUEUE_DEPTH.labels(queue).set(capacity.queued)
    MEMBERS.labels(queue).set(capacity.count)


def show_projects(newest_first: Sequence[RunSummary]) -> None:
    for gauge in (PASS_RATE, REGRESSED, FINISHED_AT):
        gauge.clear()
    latest = {
        (run.project, run.profile or ""): run for run in reversed(newest_first) if run.status == "complete"
    }
    for labels, run in latest.items():
        PASS_RATE.labels(*labels).set(float("nan") if run.pass_rate is None else run.pass_rate)
        REGRESSED.labels(*labels).set(run.regressed)
        FINISHED_AT.labels(*labels).set((run.finished_at or run.created_at).timestamp())
