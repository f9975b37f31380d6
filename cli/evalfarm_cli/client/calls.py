"""The scheduler's API, one method a route."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from evalfarm.core import api
from evalfarm.core.limits import MIB
from evalfarm.core.options import RunOptions
from evalfarm.core.plan import Plan
from evalfarm.core.records.regressions import Regressions
from evalfarm.core.records.run import RunRecord
from evalfarm.errors import UsageError
from evalfarm_cli.client.address import Address
from evalfarm_cli.client.health import check_health
from evalfarm_cli.client.transport import Transport, open_transport
from evalfarm_cli.errors import Missing

if TYPE_CHECKING:
    from evalfarm_cli.project.packing import Bundle

_Model = TypeVar("_Model", bound=BaseModel)


class Client:
    """A run is named by an id, a unique prefix or `latest`, which is that of `project`."""

    def __init__(self, transport: Transport, health: api.Health, project: str) -> None:
        self.transport = transport
        self.address = transport.address
        self.health = health
        self.project = project

    async def upload(self, bundle: "Bundle") -> None:
        """Sends the bundle, unless the farm has it."""
        path = f"bundles/{bundle.sha256}"

        async def pieces() -> AsyncIterator[bytes]:
            bundle.file.seek(0)
            while piece := await asyncio.to_thread(bundle.file.read, MIB):
                yield piece

        async def put() -> None:
            headers = {"Content-Type": "application/gzip", "Content-Length": str(bundle.size)}
            async with self.transport.open("PUT", path, data=pieces(), headers=headers):
                pass

        if not await self._has(bundle):
            await self.transport.patiently(put)

    async def submit(
        self, run_id: str, plan: Plan, against: str | None, bundle: "Bundle | None" = None
    ) -> None:
        submission = api.Submission(id=run_id, plan=plan, against=against)
        try:
            await self.transport.send("POST", "runs", submission)
        except UsageError:
            if bundle is None or await self._has(bundle):
                raise
            await self.upload(bundle)  # a prune took it a moment ago
            await self.transport.send("POST", "runs", submission)

    async def resume(self, earlier: RunRecord, options: RunOptions) -> None:
        resumption = api.Resumption(options=options, after_round=earlier.round)
        await self._on_run("POST", earlier.id, "/resume", api.Accepted, resumption)

    async def cancel(self, run: str) -> None:
        await self._on_run("POST", run, "/cancel", api.Accepted)

    async def record(self, run: str) -> RunRecord:
        return await self._on_run("GET", run, "", RunRecord)

    async def approve(self, run: str, approval: api.Approval) -> api.Approved:
        return await self._on_run("POST", run, "/approve", api.Approved, approval)

    async def compare(self, before: str, after: str) -> Regressions:
        return await self._on_run("GET", before, f"/compare/{_segment(after)}", Regressions)

    async def file(self, run_id: str, path: str) -> bytes:
        return await self.transport.send("GET", f"runs/{run_id}/files/{quote(path)}")

    async def runs(self, project: str | None, limit: int) -> api.RunList:
        return await self.transport.call("GET", "runs", api.RunList, project=project, limit=str(limit))

    async def push(self, pushed: api.PushedProject) -> None:
        await self.transport.send("PUT", f"projects/{_segment(pushed.name)}", pushed)

    async def pushed(self, name: str) -> api.PushedProject:
        return await self.transport.call("GET", f"projects/{_segment(name)}", api.PushedProject)

    async def prune(self, pruning: api.Pruning) -> api.Pruned:
        return await self.transport.call("POST", "prune", api.Pruned, pruning)

    async def _has(self, bundle: "Bundle") -> bool:
        try:
            await self.transport.send("HEAD", f"bundles/{bundle.sha256}")
        except Missing:
            return False
        return True

    async def _on_run(
        self, method: str, run: str, action: str, answer: type[_Model], body: BaseModel | None = None
    ) -> _Model:
        return await self.transport.call(
            method, f"runs/{_segment(run)}{action}", answer, body, project=self.project
        )


@contextlib.asynccontextmanager
async def connect(address: Address, project: str, *, changes: bool) -> AsyncIterator[Client]:
    """Opens a client, once the farm has shown that it can be used, and be changed if that is asked."""
    async with open_transport(address) as transport:
        yield Client(transport, await check_health(transport, changes=changes), project)


def _segment(name: str) -> str:
    if not name.strip("."):
        raise UsageError(f'"{name}" is not the name of a run or a project')
    return quote(name, safe="", errors="replace")
