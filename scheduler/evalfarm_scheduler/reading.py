"""Reading many stored documents, where one that is damaged must not hide the rest."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from pydantic import BaseModel

from evalfarm.core.store import NotStored, Store, Unreadable

_Model = TypeVar("_Model", bound=BaseModel)

_log = logging.getLogger(__name__)


async def readable(
    store: Store, keys: Sequence[str], kind: type[_Model], at_once: int
) -> AsyncIterator[_Model]:
    """The documents, less those that are gone or damaged. At most `at_once` are held at a time."""

    async def load(key: str) -> _Model | None:
        try:
            return await store.load(key, kind)
        except Unreadable as error:
            _log.warning("Passing over a run: %s", error)
        except NotStored:
            pass
        return None

    for start in range(0, len(keys), at_once):
        for document in await asyncio.gather(*map(load, keys[start : start + at_once])):
            if document is not None:
                yield document
