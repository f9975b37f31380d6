"""An attempt's text files, read and cut to what a page can hold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from evalfarm.core.records.attempt import (
    DIFF_PATH,
    LOG_PATH,
    OUTPUT_PATH,
    PAGES_PATH,
    TRANSCRIPT_PATH,
    AttemptRecord,
)
from evalfarm.core.records.capture import PageReport
from evalfarm.core.text import one_line, shortened
from evalfarm.results import Entry
from evalfarm_scheduler.studio.views.changes import Changes, read_changes
from evalfarm_scheduler.studio.views.paging import Page, page_of

_Parsed = TypeVar("_Parsed")

_TITLES = {
    PAGES_PATH: "Console and network",
    TRANSCRIPT_PATH: "Transcript",
    DIFF_PATH: "Diff",
    LOG_PATH: "Log",
    OUTPUT_PATH: "Setup and app output",
}


@dataclass(frozen=True)
class Allowance:
    entries: int
    entry_characters: int
    log_characters: int
    diff_lines: int


@dataclass(frozen=True)
class Passage:
    """One entry of a transcript."""

    entry: Entry
    #: What a folded tool call or result shows.
    gist: str
    text: str


@dataclass(frozen=True)
class Exhibit:
    """One file. A file that is not `kept` has no content, and neither has one that is missing or damaged."""

    path: str
    title: str
    kept: bool
    content: Page[Passage] | Changes | dict[str, PageReport] | str | None


def wanted(attempt: AttemptRecord) -> list[str]:
    """The paths that `exhibits_of` needs the bytes of."""
    return [file.path for file in attempt.files if file.kept and file.path in _TITLES]


def exhibits_of(
    attempt: AttemptRecord, data: Mapping[str, bytes], allowance: Allowance, transcript_page: int = 1
) -> list[Exhibit]:
    def read(path: str) -> Any:
        text = data[path].decode(errors="replace")
        if path == TRANSCRIPT_PATH:
            page = page_of(_adapter(list[Entry]).validate_json(text), transcript_page, allowance.entries)
            passages = [_passage(entry, allowance.entry_characters) for entry in page.entries]
            return Page(passages, page.number, page.last, page.skipped, page.total)
        if path == PAGES_PATH:
            return _adapter(dict[str, PageReport]).validate_json(text)
        if path == DIFF_PATH:
            return read_changes(text, allowance.diff_lines)
        return shortened(text, allowance.log_characters)

    files = {file.path: file for file in attempt.files}
    exhibits = []
    for path, title in _TITLES.items():
        if path in files and files[path].size:
            try:
                content = read(path) if path in data else None
            except ValueError:
                content = None
            exhibits.append(Exhibit(path, title, files[path].kept, content))
    return exhibits


def _passage(entry: Entry, most: int) -> Passage:
    text = gist = entry.text
    if entry.kind == "tool_call" and (arguments := _arguments(text)):
        gist = next(iter(arguments.values()))
        text = "\n".join(f"{name}: {value}" for name, value in arguments.items())
    return Passage(entry, one_line(gist[:1000]), shortened(text, most))


def _arguments(call: str) -> dict[str, str]:
    """With strings as they are, so that a file's content has its line breaks."""
    try:
        parsed = json.loads(call)
    except (ValueError, RecursionError):
        return {}
    named = parsed if isinstance(parsed, dict) else {}
    return {name: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for name, v in named.items()}


@cache
def _adapter(kind: type[_Parsed]) -> TypeAdapter[_Parsed]:
    return TypeAdapter(kind)
