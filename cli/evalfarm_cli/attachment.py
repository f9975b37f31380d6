"""`evalfarm attach`: watching a run that another command started."""

from evalfarm.core.records.run import RunRecord
from evalfarm.core.tasks import first_of
from evalfarm_cli import exits
from evalfarm_cli.client.calls import Client
from evalfarm_cli.delivery import Delivery
from evalfarm_cli.following import follow
from evalfarm_cli.hooks import hook_for
from evalfarm_cli.interrupts import interrupts
from evalfarm_cli.output.screen import warn
from evalfarm_cli.project.config import read_project
from evalfarm_cli.project.root import find_root


async def attach_to(client: Client, run: str, delivery: Delivery, *, with_hook: bool) -> int:
    """A signal only ends the watching: the run may be somebody else's."""
    record = await client.record(run)
    hook = hook_for(read_project(find_root()), record) if with_hook else None
    parting = f"run {record.id} goes on; `evalfarm cancel {record.id}` stops it"
    with interrupts(parting) as interrupted:
        ended: object = await first_of(follow(client, record), interrupted.wait())
    if isinstance(ended, RunRecord):
        return await delivery.deliver(client, ended, hook)
    warn(parting)
    return exits.INTERRUPTED
