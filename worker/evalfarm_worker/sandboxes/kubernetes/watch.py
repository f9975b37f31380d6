"""One watch on the API server, for all of a worker's pods."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import NoReturn, TypeVar

from evalfarm.core.cluster import Cluster, ClusterDown, ClusterRefused, Pod
from evalfarm_worker.sandboxes.kubernetes.status import Status

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_RETRY_SECONDS = 1


class Watched:
    """One pod's latest status."""

    def __init__(self, pod: Pod) -> None:
        self.status = Status(pod)
        #: Whether the pod is known to have been made, so that its absence means its deletion.
        self.made = False
        self._changed = asyncio.Event()

    def update(self, status: Status) -> None:
        self.status = status
        self._changed.set()

    async def until(self, finding: Callable[[Status], _T | None]) -> _T:
        while (found := finding(self.status)) is None:
            self._changed.clear()
            await self._changed.wait()
        return found


class Watch:
    def __init__(self, cluster: Cluster, labels: dict[str, str]) -> None:
        self._cluster = cluster
        self._labels = labels
        self._watched: dict[str, Watched] = {}

    @contextlib.contextmanager
    def watching(self, pod: Pod) -> Iterator[Watched]:
        """Begin this before the pod is made."""
        name = pod["metadata"]["name"]
        self._watched[name] = Watched(pod)
        try:
            yield self._watched[name]
        finally:
            del self._watched[name]

    async def run(self) -> NoReturn:
        complaint = ""
        while True:
            try:
                version: str | None = await self._list()
                complaint = ""
                while version:
                    version = await self._follow(version)
            except (ClusterDown, ClusterRefused) as error:
                if complaint != (complaint := str(error)):
                    _log.warning("the sandboxes' pods cannot be watched: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _list(self) -> str:
        made = {name: watched for name, watched in self._watched.items() if watched.made}
        pods, version = await self._cluster.pods(self._labels)
        for pod in pods:
            made.pop(pod["metadata"]["name"], None)
            self._note(Status(pod))
        for missing in made.values():
            missing.update(Status(missing.status.pod, deleted=True))
        return version

    async def _follow(self, version: str) -> str | None:
        """Gives the version to go on from, or None if the server has forgotten it."""
        async with contextlib.aclosing(self._cluster.watch(self._labels, version)) as events:
            async for event in events:
                if event["type"] == "ERROR":
                    return None
                version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    self._note(Status(event["object"], deleted=event["type"] == "DELETED"))
        return version

    def _note(self, status: Status) -> None:
        if watched := self._watched.get(status.pod["metadata"]["name"]):
            watched.update(status)
