"""An attempt's transcript, as it grows. Its size is bounded, whatever the agent prints."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from evalfarm.core.limits import MIB
from evalfarm.results import Entry

#: Once an attempt's entries come to this many characters, each further one keeps only its head and tail.
MAX_CHARACTERS = 32 * MIB
_KEPT_PAST_LIMIT = 2_000


@dataclass
class _Draft:
    entry: Entry
    pieces: list[str]


class Transcript:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._entries: list[Entry] = []
        self._draft: _Draft | None = None
        self._tools: dict[str | None, str | None] = {}
        self._room = MAX_CHARACTERS

    def add(self, entry: Entry, continues: bool = False) -> None:
        if continues and self._draft and self._draft.entry.kind == entry.kind:
            self._draft.pieces.append(entry.text)
            return
        self._close_draft()
        if entry.kind == "tool_call":
            self._tools[entry.call_id] = entry.tool
        if entry.kind == "tool_result":
            entry = replace(entry, tool=self._tools.get(entry.call_id))
        self._draft = _Draft(entry, [entry.text])

    def entries(self) -> list[Entry]:
        """All so far. What is added afterwards starts a new entry."""
        self._close_draft()
        return self._entries

    def _close_draft(self) -> None:
        if not self._draft:
            return
        # Blanked once more, since a model can spell a secret out over several events.
        text = self._redact("".join(self._draft.pieces))
        if len(text) > (kept := max(self._room, _KEPT_PAST_LIMIT)):
            text = f"{text[: kept // 2]}\n[… {len(text) - kept:,} characters cut …]\n{text[-(kept // 2) :]}"
        self._room -= len(text)
        self._entries.append(replace(self._draft.entry, text=text))
        self._draft = None
