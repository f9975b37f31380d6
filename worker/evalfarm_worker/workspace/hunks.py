"""The hunks of one file's diff, in about linear time.

difflib alone takes minutes over a large file with many like lines. So the lines that occur once on each
side are matched first, as in a patience diff, and difflib gets only the small gaps between them.
"""

import bisect
import difflib
import re
from collections import Counter
from collections.abc import Iterator

#: The most pairs of lines, in one gap, that difflib is asked about. A larger gap counts as rewritten.
_MAX_PAIRS = 10_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def hunks(old: str, new: str) -> Iterator[str]:
    """The lines that follow `---` and `+++`."""
    before, after = _LINE.findall(old), _LINE.findall(new)
    for group in _Matcher(before, after).get_grouped_opcodes():
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from _marked(" " if tag == "equal" else "-", before[old_start:old_end])
            if tag != "equal":
                yield from _marked("+", after[new_start:new_end])


class _Matcher(difflib.SequenceMatcher[str]):
    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks: list[difflib.Match] = []
        for old, new in _matching_lines(self._before, self._after):
            if blocks and (last := blocks[-1]).a + last.size == old and last.b + last.size == new:
                blocks[-1] = difflib.Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(difflib.Match(old, new, 1))
        return [*blocks, difflib.Match(len(self._before), len(self._after), 0)]


def _matching_lines(before: list[str], after: list[str]) -> Iterator[tuple[int, int]]:
    old_start = new_start = 0
    for old, new in [*_anchors(before, after), (len(before), len(after))]:
        for i, j in _within_gap(before[old_start:old], after[new_start:new]):
            yield old_start + i, new_start + j
        if old < len(before):
            yield old, new
        old_start, new_start = old + 1, new + 1


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The longest run of lines that are unique on both sides and in the same order."""
    old_counts, new_counts = Counter(before), Counter(after)
    places = {line: j for j, line in enumerate(after) if new_counts[line] == old_counts[line] == 1}
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    partners = {places[line]: i for i, line in enumerate(before) if line in places}
    for j in partners:
        length = bisect.bisect(ends, j)
        previous[j] = ends[length - 1] if length else None
        ends[length : length + 1] = [j]
    run = []
    last = ends[-1] if ends else None
    while last is not None:
        run.append((partners[last], last))
        last = previous[last]
    return run[::-1]


def _within_gap(before: list[str], after: list[str]) -> Iterator[tuple[int, int]]:
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[-1 - n] != after[-1 - n]), shortest - head)
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    yield from ((n, n) for n in range(head))
    if 1 < len(old) * len(new) <= _MAX_PAIRS:
        for i, j, size in difflib.SequenceMatcher(None, old, new).get_matching_blocks():
            yield from ((head + i + n, head + j + n) for n in range(size))
    yield from ((len(before) - n, len(after) - n) for n in range(tail, 0, -1))


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line if line.endswith("\n") else f"{mark}{line}\n\\ No newline at end of file\n"
