"""The farm that a command works on: the one that `--server` names, else a private one."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from evalfarm.errors import UsageError
from evalfarm_cli.private.farm import PrivateFarm, private_farm
from evalfarm_cli.project.root import HISTORY_FOLDER, find_root

if TYPE_CHECKING:
    from evalfarm_cli.client.address import Address
    from evalfarm_cli.client.calls import Client

_T = TypeVar("_T")


class Target:
    def __init__(self, root: Path, server: str | None, token: str | None, farm: PrivateFarm | None) -> None:
        self.root = root
        self.farm = farm
        self._server = server
        self._token = token

    def address(self) -> "Address":
        from evalfarm_cli.client.address import Address, remote

        if self.farm:
            return Address("http://localhost", socket=self.farm.socket())
        return remote(self._server or "", self._token)

    def work(self, action: Callable[["Client"], Awaitable[_T]], project: str, *, changes: bool) -> _T:
        if self.farm:
            self.farm.begin()
        import asyncio  # only now, beside the farm's start

        from evalfarm_cli.client.calls import connect

        async def connected(address: "Address") -> _T:
            async with connect(address, project, changes=changes) as client:
                return await action(client)

        return asyncio.run(connected(self.address()))


@contextlib.contextmanager
def open_target(
    server: str | None, token: str | None, services: Sequence[str] = ("scheduler",)
) -> Iterator[Target]:
    root = find_root()
    with private_farm(root, services) if services and not server else contextlib.nullcontext() as farm:
        yield Target(root, server, token, farm)


def consult(
    server: str | None,
    token: str | None,
    project: str | None,
    action: Callable[["Client"], Awaitable[_T]],
    *,
    changes: bool = False,
) -> _T:
    """Does something with a farm's history. `project` is this folder's, unless it is given."""
    if not server:
        require_history(find_root())
    with open_target(server, token) as target:
        from evalfarm_cli.project.config import read_project

        return target.work(action, project or read_project(target.root).name, changes=changes)


def require_history(root: Path) -> None:
    if not (root / HISTORY_FOLDER).is_dir():
        raise UsageError(
            f"{root} has no runs yet. Start one with `evalfarm run`, or name a farm with --server"
        )
