"""Keeping the names of arms and agents from the model that answers a question."""

import re
from collections.abc import Iterable

PLACEHOLDER = "[name]"

_WORD = re.compile(r"[^\W_]+")
#: Where words that arms are often named after are code. Blanked, they would look like one side's mistake.
_IDIOMS = (
    r"::(?:before|after)|(?<=\S):(?:before|after)(?= ?[{,])|(?:before|after|dark):(?=[a-z]{1,12}-)",
    r"text/plain|(?:form|Cache|Access)-Control|(?:text|font)-(?:base|light)",
    r"(?:items|self|align)(?:-|: ?)baseline|color-scheme: ?(?:light dark|dark|light)",
    r"export default|cursor: ?default|default(?=:)|new(?= (?-i:[A-Z])\w{0,40}[(<])",
)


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
    name = re.compile(rf"(?<![^\W_])(?:{'|'.join(spellings)})(?![^\W_])", re.IGNORECASE)
    idioms = re.finditer("|".join(_IDIOMS), text, re.IGNORECASE)
    code = {position for idiom in idioms for position in range(*idiom.span())}
    return name.sub(lambda found: found[0] if code.issuperset(range(*found.span())) else PLACEHOLDER, text)
