"""What the services do with this farm's pods."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import aiohttp

from evalfarm.core.cluster import labels
from evalfarm.core.cluster.api import Api, ClusterRefused
from evalfarm.core.cluster.credentials import load_configuration
from evalfarm.core.settings import Settings

Pod = dict[str, Any]

_WATCH_SECONDS = 60


class Cluster:
    """Each call is one attempt, and raises `ClusterDown` or `ClusterRefused`."""

    def __init__(self, api: Api, settings: Settings) -> None:
        self._api = api
        self._pods = f"/api/v1/namespaces/{settings.sandbox_namespace}/pods"
        self._labels = labels.of_farm(settings.farm_id)

    async def sandboxes(self) -> dict[str, str]:
        """The name of each try's pod, but for those that are already being deleted."""
        pods, _ = await self.pods({})
        found = (pod["metadata"] for pod in pods)
        return {
            pod["labels"].get(labels.TRY, ""): pod["name"] for pod in found if "deletionTimestamp" not in pod
        }

    async def create(self, pod: Pod) -> None:
        """Safe to repeat."""
        try:
            await self._api.request("POST", self._pods, {}, pod)
        except ClusterRefused as error:
            if error.reason != "AlreadyExists":
                raise

    async def delete(self, pod_name: str) -> None:
        """Safe to repeat."""
        try:
            await self._api.request("DELETE", f"{self._pods}/{pod_name}", {"gracePeriodSeconds": "0"})
        except ClusterRefused as error:
            if error.status != 404:
                raise

    async def pods(self, having: dict[str, str]) -> tuple[list[Pod], str]:
        """The farm's pods that have these labels, and the version from which to watch them."""
        listing = await self._api.request("GET", self._pods, self._selector(having))
        return listing["items"], listing["metadata"]["resourceVersion"]

    def watch(self, having: dict[str, str], version: str) -> AsyncGenerator[Any]:
        """Their events after a version, for a minute."""
        return self._api.watch(
            self._pods, {**self._selector(having), "resourceVersion": version}, _WATCH_SECONDS
        )

    async def port_forward(self, pod_name: str, port: int) -> aiohttp.ClientWebSocketResponse:
        return await self._api.websocket(f"{self._pods}/{pod_name}/portforward", {"ports": str(port)})

    def _selector(self, having: dict[str, str]) -> dict[str, str]:
        return {"labelSelector": ",".join(f"{key}={value}" for key, value in (self._labels | having).items())}


@contextlib.asynccontextmanager
async def open_cluster(settings: Settings) -> AsyncIterator[Cluster]:
    from kubernetes.aio.client import ApiClient

    async with ApiClient(await load_configuration(settings.environ)) as client:
        yield Cluster(Api(client), settings)
