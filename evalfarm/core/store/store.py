"""What every store does."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from evalfarm.errors import EvalfarmError

_Model = TypeVar("_Model", bound=BaseModel)

_READS_AT_ONCE = 16


class NotStored(EvalfarmError):
    """The store has nothing under that key."""


class Unreadable(EvalfarmError):
    """A stored document is damaged, or has a format that this version does not know."""


@dataclass(frozen=True, slots=True)
class Stored:
    key: str
    size: int
    #: Seconds since the epoch.
    modified: float
    #: Changes whenever the content does.
    version: str


class Store(ABC):
    """Keys are relative paths. A write is whole or absent. Every call can raise `StoreDown`."""

    @abstractmethod
    async def put(self, key: str, data: bytes | Path, media_type: str = "application/octet-stream") -> None:
        """Stores bytes, or a file's content."""

    @abstractmethod
    async def get(self, key: str) -> bytes:
        """Raises `NotStored` for a missing key."""

    @abstractmethod
    async def download(self, key: str, target: Path) -> None:
        """`get` into a file, for content too large to hold."""

    @abstractmethod
    async def exists(self, key: str) -> bool: ...

    @abstractmethod
    async def list(self, folder: str) -> Sequence[Stored]:
        """Everything under a folder, which ends in a slash, sorted by key."""

    @abstractmethod
    async def delete(self, keys: Iterable[str]) -> None:
        """Keys that are already gone are no error."""

    @abstractmethod
    async def prepare(self) -> None:
        """Makes the folder or bucket if it is missing."""

    async def save(self, key: str, document: BaseModel) -> None:
        await self.put(key, document.model_dump_json().encode(), "application/json")

    async def load(self, key: str, kind: type[_Model]) -> _Model:
        data = await self.get(key)
        try:
            return kind.model_validate_json(data)
        except ValidationError as error:
            problem = max(error.errors(), key=lambda each: each["loc"] == ("format",))
            if problem["loc"] == ("format",):
                raise Unreadable(
                    f"{key} has format {problem['input']}; upgrade evalfarm to open it"
                ) from None
            place = ".".join(map(str, problem["loc"]))
            raise Unreadable(f"{key} in the store is damaged: {place} {problem['msg']}") from None

    async def load_many(self, keys: Iterable[str], kind: type[_Model]) -> dict[str, _Model]:
        """The documents by key, in the order given, less any that have been deleted."""
        wanted = dict.fromkeys(keys)
        found: dict[str, _Model] = {}
        todo = iter(wanted)

        async def read() -> None:
            for key in todo:
                try:
                    found[key] = await self.load(key, kind)
                except NotStored:
                    continue

        await asyncio.gather(*(read() for _ in range(min(_READS_AT_ONCE, len(wanted)))))
        return {key: found[key] for key in wanted if key in found}
