"""Keeping the names of the arms or agents that a question compares from the model that answers it."""

import re
from collections.abc import Iterable

PLACEHOLDER = "[name]"

_WORD = re.compile(r"[^\W_]+")


def anonymous(text: str, names: Iterable[str]) -> str:
    """Blanks each name where it stands as whole words, in any case: "claude-code" covers "Claude Code".

    A name of one character is left, since blanking it would garble the rest.
    """
    spellings = [
        r"[\W_]{0,3}".join(map(re.escape, words))
        for name in sorted(names, key=len, reverse=True)
        if len("".join(words := _WORD.findall(name))) > 1
    ]
    if not spellings:
        return text
    return re.sub(rf"(?<![^\W_])(?:{'|'.join(spellings)})(?![^\W_])", PLACEHOLDER, text, flags=re.IGNORECASE)
