"""What happens to a run's record: the summary, `--out`, `--json` and the hook."""

from pathlib import Path
from typing import TYPE_CHECKING

from evalfarm.core import layout
from evalfarm.core.records.run import RunRecord
from evalfarm.core.wording import counted
from evalfarm_cli import exits
from evalfarm_cli.export import export, prepare
from evalfarm_cli.hooks import Hook
from evalfarm_cli.interrupts import leaving_at_once
from evalfarm_cli.output.screen import print_json, reserve_stdout, say, show, warn
from evalfarm_cli.output.summary import summary
from evalfarm_cli.project.root import HISTORY_FOLDER, find_root

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


class Delivery:
    def __init__(self, as_json: bool, out: Path | None) -> None:
        self.json_output = reserve_stdout() if as_json else None
        self.out = out.resolve() if out else None
        self._store = find_root() / HISTORY_FOLDER
        if self.out:
            prepare(self.out)

    async def deliver(self, client: "Client", record: RunRecord, hook: Hook | None = None) -> int:
        """Gives the run's exit code. A run whose files could not all be written does not pass."""
        code = exits.code_for_run(record)
        show(summary(record))
        if self.json_output:
            print_json(record, self.json_output)
        problems = await export(client, record, self.out) if self.out else []
        for problem in problems:
            warn(problem)
        folder = self.out or (self._store / layout.run_folder(record.id) if client.address.socket else None)
        shots = sum(shot.kept for attempt in record.attempts for shot in attempt.artifacts)
        if self.out:
            say(f"Report: {self.out / 'report.html'}", "dim")
        if shots:
            where = f"in {folder / 'attempts'}" if folder else f"at {client.address.url}/runs/{record.id}"
            say(f"{counted(shots, 'screenshot')} {where}", "dim")
        if hook and code in (exits.FAILED, exits.TROUBLE):
            with leaving_at_once():
                await hook.call(client, record, folder)
        return code or (exits.TROUBLE if problems else exits.PASSED)
