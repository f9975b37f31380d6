"""Text that an agent or a page may have written, marked so that a model does not take it for instructions."""

import hashlib
from collections.abc import Mapping


def mark(texts: Mapping[str, str], max_characters: int) -> dict[str, str]:
    """Puts each text between tags that bear its title. The longest lose their middles, if they must."""
    room = _share([len(text) for text in texts.values()], max_characters)
    return {title: _tagged(title, _clipped(text, room)) for title, text in texts.items()}


def _share(lengths: list[int], total: int) -> int:
    """The length to cut at, so that all fit and short texts stay whole."""
    for index, length in enumerate(sorted(lengths)):
        if length > (share := total // (len(lengths) - index)):
            return share
        total -= length
    return max(lengths, default=0)


def _clipped(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    tail = room // 4
    return f"{text[: room - tail]}\n[{len(text) - room:,} characters left out]\n{text[len(text) - tail :]}"


def _tagged(title: str, text: str) -> str:
    data = text.encode(errors="replace")
    # No text can hold its own hash, so none can close its tag.
    tag = f"material-{hashlib.sha256(data).hexdigest()[:16]}"
    return f'<{tag} title="{title}">\n{data.decode().strip() or "(empty)"}\n</{tag}>'
