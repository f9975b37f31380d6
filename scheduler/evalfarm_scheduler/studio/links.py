"""Where a page finds a run's attempts and files: on the farm, or beside a report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, urlencode

from evalfarm.core.records.attempt import AttemptOutline


def url(path: str, query: Mapping[str, object] | None = None, **changes: object) -> str:
    """Parameters that are None or empty are left out."""
    merged = {**(query or {}), **changes}
    kept = {name: value for name, value in merged.items() if value not in (None, "")}
    return f"{path}?{urlencode(kept, quote_via=quote)}" if kept else path


@dataclass(frozen=True)
class FarmLinks:
    run: str
    #: The contact sheet's filters, which an attempt's page keeps for its previous and next.
    query: Mapping[str, object] = field(default_factory=dict)
    served: Literal[True] = True

    def attempt(self, attempt: AttemptOutline) -> str:
        return url(f"/runs/{self.run}/attempts/{attempt.id}", self.query)

    def file(self, attempt: AttemptOutline, path: str) -> str:
        return f"/api/runs/{self.run}/files/{quote(f'{attempt.dir}/{path}')}"

    def thumbnail(self, attempt: AttemptOutline, path: str) -> str:
        return f"/runs/{self.run}/thumbnails/{quote(f'{attempt.dir}/{path}')}"


class DiskLinks:
    served = False

    def attempt(self, attempt: AttemptOutline) -> str:
        return f"#attempt-{attempt.id}"

    def file(self, attempt: AttemptOutline, path: str) -> str:
        return f"./{quote(f'{attempt.dir}/{path}')}"

    thumbnail = file
