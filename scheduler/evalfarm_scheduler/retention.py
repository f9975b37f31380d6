"""Retention: which of a run's files stay in the store.

The record is marked and saved first, and the files go afterwards. So a crash leaves at worst some files too
many, which sweeping again removes, and never a record that promises a file that is gone.
"""

from collections.abc import Iterable

from evalfarm.core import layout
from evalfarm.core.options import Retention
from evalfarm.core.plan import Plan
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.records.attempt import AttemptRecord
from evalfarm.core.records.run import RunRecord
from evalfarm.core.store import Store, Stored
from evalfarm_scheduler import metrics


def apply_policy(record: RunRecord, plan: Plan) -> RunRecord:
    """Marks the files that `history.artifacts` does not keep. A run that stopped early keeps them all."""
    if record.status != "complete":
        return record
    policies = {spec.name: spec.options.history.artifacts for spec in plan.evals}
    attempts = [
        attempt if _keeps(policies[attempt.eval], attempt) else _without_files(attempt)
        for attempt in record.attempts
    ]
    return record.model_copy(update={"attempts": attempts})


def strays(record: RunRecord, stored: Iterable[Stored]) -> list[Stored]:
    """The tries' files that the record does not keep: those dropped, and all of every abandoned try."""
    kept = {
        layout.file(record.id, attempt.dir, file.path)
        for attempt in record.attempts
        for file in (*attempt.artifacts, *attempt.files)
        if file.kept
    }
    folder = layout.attempts(record.id)
    return [file for file in stored if file.key.startswith(folder) and file.key not in kept]


async def sweep(store: Store, record: RunRecord) -> list[Stored]:
    """Deletes the strays of a run that has ended, and returns them."""
    unwanted = strays(record, await store.list(layout.attempts(record.id)))
    await store.delete([file.key for file in unwanted])
    metrics.RETENTION_FILES.inc(len(unwanted))
    metrics.RETENTION_BYTES.inc(sum(file.size for file in unwanted))
    return unwanted


def _keeps(policy: Retention, attempt: AttemptRecord) -> bool:
    return policy == "all" or (policy == "failures" and attempt.outcome in ("fail", "error"))


def _without_files(attempt: AttemptRecord) -> AttemptRecord:
    verdicts = [v.model_copy(update={"artifacts": _dropped(v.artifacts)}) for v in attempt.verdicts]
    files = {"artifacts": _dropped(attempt.artifacts), "files": _dropped(attempt.files)}
    return attempt.model_copy(update={**files, "verdicts": verdicts})


def _dropped(files: Iterable[Artifact]) -> list[Artifact]:
    return [file.model_copy(update={"kept": False}) for file in files]
