"""Makes text from evals, agents and pages harmless in a terminal, a page or a report."""

import re

#: Colours and titles, which apps print freely. They are dropped.
_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
#: Every other control, the marks that reorder text, and what UTF-8 or XML cannot hold. They are spelt out.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    """Keeps newlines and tabs, and nothing else that moves the cursor or changes the terminal."""
    plain = _SEQUENCE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], plain)


def one_line(text: str, longest: int = 200) -> str:
    line = " ".join(clean(text).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[… {len(text) - most:,} characters left out …]\n{text[-(most // 2) :]}"
