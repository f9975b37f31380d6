"""One page of a long list."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Page(Generic[_Item]):
    entries: Sequence[_Item]
    number: int
    last: int
    #: How many entries come before this page, and how many there are on all pages.
    skipped: int
    total: int


def page_of(entries: Sequence[_Item], number: int, size: int) -> Page[_Item]:
    """A number past either end gives the page at that end."""
    last = max(1, math.ceil(len(entries) / size))
    number = min(max(number, 1), last)
    skipped = (number - 1) * size
    return Page(entries[skipped : skipped + size], number, last, skipped, len(entries))
