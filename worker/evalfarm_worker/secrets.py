"""Secrets: which values a sandbox may have, and keeping them out of all that it says."""

import base64
import json
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus

from evalfarm.core.errors import SecretMissing
from evalfarm.core.settings import PREFIX, Settings

BLANK = "[redacted]"
#: A shorter value can be guessed, and blanking it would garble everything else.
MIN_LENGTH = 4
#: The shortest line of a multi-line value, or base64 form, that is blanked on its own.
_MIN_PART_LENGTH = 8
#: Where `base64` wraps its output: plain, inside a JSON string, or on the added lines of a diff.
_BREAK = r"(?:\r?\n\+?|\\n)"
_LONGEST_BREAK = 3
#: Encoders wrap at 60, 64 or 76 characters.
_LINE_LENGTH = 60
_DIGITS = f"{string.ascii_letters}{string.digits}+/-_"
_BREAK_OR_ITS_START = re.compile(r"\r?\n|\\n|[\r\\]\Z")


def resolve(names: Iterable[str], settings: Settings) -> dict[str, str]:
    """The values of the named secrets. Raises `SecretMissing`, naming each that the farm cannot supply."""
    wanted = dict.fromkeys(names)
    if problems := [problem for name in wanted if (problem := _problem(name, settings))]:
        raise SecretMissing("; ".join(problems))
    return {name: settings.environ[name] for name in wanted}


def _problem(name: str, settings: Settings) -> str | None:
    if name.startswith(PREFIX) and name not in settings.secrets:
        return f"{name} cannot be a secret, since {PREFIX}* variables are the farm's own; rename it"
    if not settings.private and name not in settings.secrets:
        return (
            f"the farm has no secret {name}; its operator must set that variable on the workers "
            f"and list it in {PREFIX}SECRETS"
        )
    if not settings.environ.get(name):
        where = "before the run" if settings.private else "on the farm's workers"
        return f"the secret {name} is not set; set that variable {where}"
    return None


class Redactor:
    """Blanks secret values in text, also where they are JSON-escaped, URL-encoded or in base64."""

    def __init__(self, values: Iterable[str] | Mapping[str, str] = ()) -> None:
        chosen = values.values() if isinstance(values, Mapping) else values
        self._forms = [form for value in set(chosen) for form in _forms_of(value)]
        #: No value takes more characters than this, however it is written or wrapped.
        self.reach = 2 * max((len(form.text) for form in self._forms), default=0)

    def __call__(self, text: str) -> str:
        return _blank(text, self._spans(text))

    def binary(self, data: bytes) -> bytes:
        """The same for a file, whose other bytes stay as they are."""
        if not self._forms:
            return data
        return self(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def split(self, text: str) -> tuple[str, str]:
        """For text that comes in pieces: the blanked start, and an end that may be the start of a value.

        Put that end before the next piece. After the last piece, blank it by calling the redactor.
        """
        spans = self._spans(text)
        cut = min((form.unfinished(text) for form in self._forms), default=len(text))
        if self._forms:  # so that the next piece can tell a wrapped line from one that has ended
            cut -= _digits_before(text, cut)
        cut = next((start for start, end in spans if start < cut < end), cut)
        return _blank(text[:cut], [span for span in spans if span[0] < cut]), text[cut:]

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Where the values are, in order. Those that overlap are joined, so that no part of either shows."""
        spans: list[tuple[int, int]] = []
        for start, end in sorted(hit.span() for form in self._forms for hit in form.pattern.finditer(text)):
            if spans and start < spans[-1][1]:
                start, earlier_end = spans.pop()
                end = max(end, earlier_end)
            spans.append((start, end))
        return spans


class _Form:
    """One way in which a value can be written."""

    def __init__(self, text: str, *, wraps: bool = False) -> None:
        self.text = text
        self._wraps = wraps
        self.pattern = re.compile(f"{_BREAK}?".join(map(re.escape, text)) if wraps else re.escape(text))

    def unfinished(self, text: str) -> int:
        """Where this form begins, if the end of `text` cuts it short; else the length of `text`."""
        reach = len(self.text) * (1 + _LONGEST_BREAK if self._wraps else 1)
        start = max(0, len(text) - reach) - 1
        while (start := text.find(self.text[0], start + 1)) != -1:
            tail = text[start:]
            if self._wraps and (line_end := _BREAK_OR_ITS_START.search(text, start)):
                if _digits_before(text, line_end.start()) < _LINE_LENGTH:
                    continue
                tail = _BREAK_OR_ITS_START.sub("", tail)
            if len(tail) < len(self.text) and self.text.startswith(tail):
                return start
        return len(text)


@lru_cache(maxsize=256)
def _forms_of(value: str) -> tuple[_Form, ...]:
    value = value.strip()
    if len(value) < MIN_LENGTH:
        return ()
    # A diff or a numbered listing puts something before each line.
    lines = {line for line in map(str.strip, value.splitlines()) if len(line) >= _MIN_PART_LENGTH}
    data = value.encode(errors="surrogateescape")
    plain = {form for part in {value, *lines} for form in _escaped(part)}
    plain |= {quote(data), quote(data, safe=""), quote(data, safe="!*'()"), quote_plus(data)}
    encoded = {form for form in _in_base64(data) if len(form) >= _MIN_PART_LENGTH}
    return (*map(_Form, plain), *(_Form(form, wraps=True) for form in encoded))


def _escaped(text: str) -> Iterator[str]:
    """As it is, in a JSON string, and in JSON that is itself in a JSON string."""
    yield text
    for ascii_only in (True, False):
        once = json.dumps(text, ensure_ascii=ascii_only)[1:-1]
        yield from (once, once.replace("/", r"\/"), json.dumps(once, ensure_ascii=False)[1:-1])


def _in_base64(data: bytes) -> Iterator[str]:
    """The characters that depend on `data` alone, at each of its three alignments in a longer text."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        for offset, first in enumerate((0, 2, 3)):
            yield encode(bytes(offset) + data).decode()[first : (offset + len(data)) * 4 // 3]


def _digits_before(text: str, end: int) -> int:
    """How many characters right before `end` could be base64, up to a line's length."""
    before = text[max(0, end - _LINE_LENGTH) : end]
    return len(before) - len(before.rstrip(_DIGITS))


def _blank(text: str, spans: list[tuple[int, int]]) -> str:
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    return BLANK.join(text[start:end] for start, end in zip(starts, ends, strict=True))
