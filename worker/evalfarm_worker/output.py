"""A command's output, as text that is safe to show."""

from evalfarm_guest.output import Kept
from evalfarm_worker.secrets import Redactor

#: How much is dropped on each side of a cut, at least, after redaction. A cut can fall inside a secret,
#: whose two parts would then not be known for what they are.
_MARGIN = 256


class Wording:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._margin = max(_MARGIN, redact.reach)

    def __call__(self, kept: Kept) -> str:
        head, dropped, tail = kept
        if not dropped:
            return self._text(head + tail)
        start, end = self._text(head)[: -self._margin], self._text(tail)[self._margin :]
        gap = f"[… about {dropped:,} bytes left out …]\n"
        return f"{start}\n{gap}{end}" if start else gap + end

    def _text(self, data: bytes) -> str:
        return self._redact(data.decode(errors="replace"))


def last_lines(text: str, lines: int = 20, characters: int = 2000) -> str:
    return "\n".join(text.rstrip()[-characters:].split("\n")[-lines:])
