"""HTTP requests to a scheduler, with its failures turned into ours."""

import contextlib
import io
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, TypeVar

import aiohttp
from pydantic import BaseModel, ValidationError

from evalfarm.core.limits import MAX_REQUEST_BYTES, MIB
from evalfarm.core.patience import patiently
from evalfarm.errors import UsageError
from evalfarm_cli.client.address import Address
from evalfarm_cli.errors import FarmAway, FarmUnusable, Missing

_T = TypeVar("_T")
_Model = TypeVar("_Model", bound=BaseModel)

_PATIENCE_SECONDS = 120
_TIMEOUT = aiohttp.ClientTimeout(connect=None, sock_connect=10, sock_read=600)


class Transport:
    def __init__(self, address: Address, session: aiohttp.ClientSession) -> None:
        self.address = address
        self._session = session

    async def call(
        self, method: str, path: str, answer: type[_Model], body: BaseModel | None = None, **query: str | None
    ) -> _Model:
        return self.parse(answer, await self.send(method, path, body, **query))

    async def send(self, method: str, path: str, body: BaseModel | None = None, **query: str | None) -> bytes:
        data = body.model_dump_json().encode() if body else None
        if data and len(data) > MAX_REQUEST_BYTES:
            raise UsageError(
                f"the plan is larger than {MAX_REQUEST_BYTES // MIB} MiB; "
                "move large `files` of its environments into a workspace folder"
            )
        headers = {"Content-Type": "application/json"} if data else {}

        async def once() -> bytes:
            async with self.open(
                method, path, query, data=io.BytesIO(data) if data else None, headers=headers
            ) as response:
                return await response.read()

        return await self.patiently(once)

    async def patiently(self, action: Callable[[], Awaitable[_T]]) -> _T:
        """Rides out a restart of the scheduler. A private farm that has gone never comes back."""
        return await patiently(action, FarmAway, 0 if self.address.socket else _PATIENCE_SECONDS)

    @contextlib.asynccontextmanager
    async def open(
        self, method: str, path: str, query: Mapping[str, str | None] | None = None, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        try:
            async with self._session.request(
                method, f"{self.address.url}/api/{path}", params=given, allow_redirects=False, **options
            ) as response:
                if response.status >= 300:
                    raise self._refusal(response, await response.read())
                yield response
        except aiohttp.ClientSSLError as error:
            raise FarmUnusable(
                f"no secure connection to {self.address.url}: {error}. "
                "For a private authority, name its certificate in SSL_CERT_FILE"
            ) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            if self.address.socket:
                raise FarmAway("the farm on this machine has stopped") from error
            raise FarmAway(
                f"the farm at {self.address.url} does not answer ({error or 'timed out'})"
            ) from error

    def parse(self, answer: type[_Model], data: bytes) -> _Model:
        try:
            return answer.model_validate_json(data)
        except ValidationError as error:
            problem = min(error.errors(), key=lambda each: len(each["loc"]))
            if len(problem["loc"]) > 1:  # its outer shape is right
                place = ".".join(map(str, problem["loc"]))
                raise FarmUnusable(
                    f"the farm's answer is damaged, or needs a newer evalfarm: {place}: {problem['msg']}"
                ) from error
            raise self.stranger("its answer cannot be read") from error

    def stranger(self, sign: str) -> FarmUnusable:
        return FarmUnusable(f"{self.address.url} does not look like an evalfarm farm: {sign}. Check --server")

    def _refusal(self, response: aiohttp.ClientResponse, body: bytes) -> Exception:
        url, status = self.address.url, response.status
        try:
            detail = str(json.loads(body)["detail"])
        except (ValueError, LookupError, TypeError):
            detail = f"the farm answered HTTP {status} {response.reason}"
        if status < 400:
            return FarmUnusable(f"{url} redirects to {response.headers.get('Location')}; check --server")
        if status == 401:
            what = "rejected the token" if self.address.token else "needs a token"
            return FarmUnusable(
                f"the farm at {url} {what}. Set EVALFARM_TOKEN to the one that its operator gave"
            )
        if status in (408, 429, 502, 503, 504):
            return FarmAway(detail)
        if status == 403 or status >= 500:
            return FarmUnusable(detail)
        return Missing(detail) if status == 404 else UsageError(detail)


@contextlib.asynccontextmanager
async def open_transport(address: Address) -> AsyncIterator[Transport]:
    async with aiohttp.ClientSession(
        connector=aiohttp.UnixConnector(address.socket) if address.socket else None,
        headers={"Authorization": f"Bearer {address.token}"} if address.token else {},
        timeout=_TIMEOUT,
        proxy=address.proxy,
    ) as session:
        yield Transport(address, session)
