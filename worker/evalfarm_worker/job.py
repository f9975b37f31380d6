"""One job on a worker, from its claim to its report."""

import logging

from evalfarm.core import layout, outcomes
from evalfarm.core.errors import Cancelled, HandedBack
from evalfarm.core.jobs import PREFLIGHT, Report, is_attempt
from evalfarm.core.ledger.leases import Leases
from evalfarm.core.plan import find_attempt
from evalfarm.core.records.attempt import AbandonedTry
from evalfarm.core.tasks import first_of
from evalfarm.errors import EvalfarmError
from evalfarm_worker.attempt import run_attempt
from evalfarm_worker.bundles import Project
from evalfarm_worker.judging import ask_pair
from evalfarm_worker.lease import Lease
from evalfarm_worker.preflight import run_preflight
from evalfarm_worker.resources import Resources

_log = logging.getLogger(__name__)


async def run_job(resources: Resources, leases: Leases, lease: Lease) -> None:
    project: Project | None = None
    async with lease.streaming():
        try:
            async with resources.bundles.open(lease.job.run) as project:
                report = await _work(resources, lease, project)
        except (Exception, HandedBack) as error:
            if not isinstance(error, EvalfarmError | HandedBack):
                _log.exception("job %s met a bug", lease.job.key)
            report = _abandoned(lease, error)

    counts = await leases.report(lease.job, report) and not report.abandoned
    if project and not counts and is_attempt(lease.job.id):
        # The run may be over, and its files tidied, already.
        directory = layout.try_dir(find_attempt(project.cells, lease.job.id), lease.try_id)
        files = await resources.store.list(layout.file(lease.job.run, directory, ""))
        await resources.store.delete(file.key for file in files)


async def _work(resources: Resources, lease: Lease, project: Project) -> Report:
    job, try_id = lease.job, lease.try_id
    if job.id == PREFLIGHT:
        preflight = await first_of(run_preflight(resources, project, job), lease.interrupted())
        return Report(job=job.id, try_id=try_id, preflight=preflight)
    if job.pair:
        answer = await first_of(ask_pair(resources, lease, project.plan, job.pair), lease.interrupted())
        return Report(job=job.id, try_id=try_id, answer=answer)
    return Report(job=job.id, try_id=try_id, attempt=await run_attempt(resources, lease, project))


def _abandoned(lease: Lease, error: BaseException) -> Report:
    cause = outcomes.rule(error).cause
    abandoned = AbandonedTry(try_id=lease.try_id, cause=cause, reason=str(error), usage=lease.spent)
    free = isinstance(error, HandedBack | Cancelled)
    return Report(job=lease.job.id, try_id=lease.try_id, abandoned=abandoned, free=free)
