"""Requests to the API server, in plain JSON: the client's model classes take a second to import."""

import contextlib
import json
from collections.abc import AsyncGenerator, Iterator, Mapping
from typing import Any

import aiohttp

from evalfarm.core.errors import SandboxLost, SandboxRefused

_REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=30)


class ClusterDown(SandboxLost):
    """The API server cannot be reached, or asks for patience."""


class ClusterRefused(SandboxRefused):
    """The API server refused a request."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(f"Kubernetes answered {status}: {message}")
        self.status = status
        #: Kubernetes' word for it, such as `AlreadyExists`.
        self.reason = reason
        self.message = message


class Api:
    def __init__(self, client: Any) -> None:
        self._client = client

    async def request(self, method: str, path: str, query: Mapping[str, str], body: object = None) -> Any:
        with _translated():
            async with await self._send(method, path, query, body, _REQUEST_TIMEOUT) as response:
                return await response.json()

    async def watch(self, path: str, query: Mapping[str, str], seconds: int) -> AsyncGenerator[Any]:
        """The events of one watch, which the server ends after `seconds`."""
        query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
        with _translated():
            timeout = aiohttp.ClientTimeout(total=seconds + 15)
            async with await self._send("GET", path, query, None, timeout) as response:
                async for line in response.content:
                    yield json.loads(line)

    async def websocket(self, path: str, query: Mapping[str, str]) -> aiohttp.ClientWebSocketResponse:
        _, url, headers, *_ = await self._prepare("GET", path, query, None)
        rest = self._client.rest_client
        rest.pool_manager = rest.pool_manager or rest._create_pool_manager()
        session: aiohttp.ClientSession = rest.pool_manager
        with _translated():
            return await session.ws_connect(
                url,
                headers=headers,
                protocols=["v4.channel.k8s.io"],
                autoping=False,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
                proxy=rest.proxy,
                server_hostname=self._client.configuration.tls_server_name,
            )

    async def _prepare(self, method: str, path: str, query: Mapping[str, str], body: object) -> Any:
        return await self._client.param_serialize(
            method, path, query_params=list(query.items()), body=body, auth_settings=["BearerToken"]
        )

    async def _send(
        self, method: str, path: str, query: Mapping[str, str], body: object, timeout: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        request = await self._prepare(method, path, query, body)
        response: aiohttp.ClientResponse = (await self._client.call_api(*request, timeout)).response
        if response.status < 400:
            return response
        async with response:
            text = await response.text(errors="replace")
        status = json.loads(text) if response.content_type == "application/json" else {}
        raise _error(response.status, status.get("reason", ""), status.get("message", text[:500]))


def _error(status: int, reason: str, message: str) -> Exception:
    if status >= 500 or status in (401, 408, 429) or reason == "Conflict":
        return ClusterDown(f"Kubernetes answered {status}: {message}")
    return ClusterRefused(status, reason, message)


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except aiohttp.WSServerHandshakeError as error:
        raise _error(error.status, "", error.message) from None
    except (aiohttp.ClientError, OSError, json.JSONDecodeError) as error:
        raise ClusterDown(f"Kubernetes cannot be reached: {str(error) or type(error).__name__}") from None
