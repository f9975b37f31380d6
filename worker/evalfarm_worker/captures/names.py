"""Captures' names, which are also the names of files."""

import re
import unicodedata
from collections import Counter
from urllib.parse import unquote

from evalfarm.errors import UsageError

MAX_NAME_BYTES = 120
#: Besides what a file system refuses, `~` is kept for the files of a capture that was taken again.
_UNFIT = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|~]|^[. ]|[. ]$')


def default_name(path: str) -> str:
    """`/login?x=1` gives `login`, `/shop/cart.html` gives `shop-cart`, and `/` gives `root`."""
    page = re.sub(r"\.html?$", "", unquote(re.split(r"[?#]", path)[0]))
    words = re.sub(r"[^\w]+", "-", unicodedata.normalize("NFC", page))
    return words.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip("-") or "root"


class Names:
    """The names of one attempt. Those that some file system would take for the same are the same."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._spoiled: Counter[str] = Counter()

    def take(self, name: str) -> None:
        if not name or len(name.encode()) > MAX_NAME_BYTES or _UNFIT.search(name):
            raise UsageError(
                f"{name!r} cannot name a capture, whose name is a file's: give up to {MAX_NAME_BYTES} bytes,"
                ' with none of / \\ : * ? " < > | ~ and no dot or space at either end'
            )
        if _folded(name) in self._taken:
            raise UsageError(
                f'this attempt already has a capture named "{name}"; give this one another name='
            )
        self._taken.add(_folded(name))

    def release(self, name: str) -> None:
        """A capture that failed has no picture, so the eval may try the name again."""
        self._taken.discard(_folded(name))

    def stem(self, name: str) -> str:
        """Names the files of the capture's next shot."""
        spoiled = self._spoiled[_folded(name)]
        return f"{name}~{spoiled + 1}" if spoiled else name

    def spoil(self, name: str) -> None:
        """A node has written under the current stem, or still may."""
        self._spoiled[_folded(name)] += 1


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
