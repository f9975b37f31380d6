"""What a page says: its console and its uncaught errors."""

import re
from collections.abc import Callable, Iterator

from evalfarm_capture.devtools import Message, Session

MAX_LINES = 200
MAX_LINE_LENGTH = 2000
#: Past this many messages the page is not listened to, so that it cannot keep the node from other shots.
_MAX_HEARD = 5000
_PLACEHOLDER = re.compile(r"%[sdifoOc]")


def clip(text: str, length: int = MAX_LINE_LENGTH) -> str:
    """Valid text of a bounded length.

    It is cut between words, since the worker could not blank half of a secret.
    """
    if len(text) > length:
        head = text[:length]
        text = head[: max(map(head.rfind, " \n\t\"'?&,<>")) + 1] + "[…]"
    return text.encode(errors="replace").decode()


class Lines:
    """The first `MAX_LINES`, and a count of the rest."""

    def __init__(self) -> None:
        self.count = 0
        self._kept: list[str] = []

    def add(self, line: str) -> None:
        self.count += 1
        if self.count <= MAX_LINES:
            self._kept.append(clip(line))

    def __iter__(self) -> Iterator[str]:
        yield from self._kept
        if self.count > MAX_LINES:
            yield f"[… at least {self.count - MAX_LINES:,} more]"


class Journal:
    def __init__(self, session: Session, on_failed_request: Callable[[Message], None]) -> None:
        self.console = Lines()
        self.errors = Lines()
        self._session = session
        self._on_failed_request = on_failed_request
        session.on(
            {
                "Runtime.consoleAPICalled": self._logged,
                "Runtime.exceptionThrown": self._threw,
                "Log.entryAdded": self._noted,
            }
        )

    def _logged(self, event: Message) -> None:
        self._add(self.console, f"{event['type']}: {_format(event['args'])}")

    def _threw(self, event: Message) -> None:
        details = event["exceptionDetails"]
        self._add(self.errors, _show(details["exception"]) if "exception" in details else details["text"])

    def _noted(self, event: Message) -> None:
        """The browser's own complaints, such as about CORS. Those about requests are listed elsewhere."""
        entry = event["entry"]
        if "networkRequestId" in entry:
            self._on_failed_request(entry)
        elif entry["level"] in ("warning", "error"):
            self._add(self.console, f"{entry['level']}: {entry['text']}")

    def _add(self, lines: Lines, line: str) -> None:
        lines.add(line)
        if lines.count == _MAX_HEARD:
            self._session.post("Runtime.disable")


def _format(arguments: list[Message]) -> str:
    """As a console would: `%s` and its kin in a first string take the values that follow."""
    values = map(_show, arguments)
    first = next(values, "")

    def fill(placeholder: re.Match[str]) -> str:
        value = next(values, placeholder[0])
        return "" if placeholder[0] == "%c" else value

    return " ".join([_PLACEHOLDER.sub(fill, first), *values])


def _show(value: Message) -> str:
    if value["type"] == "string":
        return str(value["value"])
    preview = value.get("preview")
    if preview and value.get("subtype") in (None, "array"):
        is_array = value.get("subtype") == "array"
        parts = [
            each.get("value", "…") if is_array else f"{each['name']}: {each.get('value', '…')}"
            for each in preview["properties"]
        ]
        inside = ", ".join(parts + ["…"] * preview["overflow"])
        return f"[{inside}]" if is_array else f"{{{inside}}}"
    if value["type"] == "boolean":
        return str(value["value"]).lower()
    return str(value.get("description") or value.get("subtype") or value["type"])
