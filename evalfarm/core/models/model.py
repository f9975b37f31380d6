"""A model that can be asked for a typed answer."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Protocol, TypeVar

from pydantic import BaseModel

from evalfarm.core.errors import SecretMissing
from evalfarm.core.models.pictures import Picture
from evalfarm.core.models.providers import Provider, missing_key, provider_of
from evalfarm.core.models.retries import Retries
from evalfarm.usage import Usage

if TYPE_CHECKING:
    from evalfarm.core.models.client import Client

#: The SDKs take seconds to load, and leases are renewed on the event loop. With a thread of their own,
#: attempts that wait for them do not fill the loop's pool, which the store and name lookups need.
_LOADER = ThreadPoolExecutor(1, "models")

Reply = TypeVar("Reply", bound=BaseModel)

Part = str | Picture
Spend = Callable[[Usage], None]


class Model(Protocol):
    name: str
    provider: Provider
    #: All that it has spent since it was opened.
    usage: Usage

    async def ask(self, instructions: str, parts: Sequence[Part], reply: type[Reply]) -> Reply:
        """Gets an answer that passes `reply`'s validation, or raises `ModelFailed`."""


@asynccontextmanager
async def open_model(
    name: str, environ: Mapping[str, str], spend: Spend, retries: Retries | None = None
) -> AsyncIterator[Model]:
    """Opens a model with the key and address in `environ`. `spend` is told of each response as it comes.

    Raises:
        UsageError: The name is malformed, or its provider is unknown.
        SecretMissing: It has no key.
    """
    provider_of(name)
    if problem := missing_key(name, environ):
        raise SecretMissing(problem)

    def load() -> "Client":
        from evalfarm.core.models.client import Client

        return Client(name, environ, spend, retries or Retries())

    client = await asyncio.get_running_loop().run_in_executor(_LOADER, load)
    try:
        yield client
    finally:
        await client.close()
