"""Which of the runs' waits have lasted long enough to be told. No I/O."""

from collections.abc import Mapping

#: A shorter wait is not worth a line.
_NOTABLE_SECONDS = 2.0


class Waits:
    def __init__(self) -> None:
        #: Per run and reason, when the wait began; None once it has been told.
        self._since: dict[tuple[str, str], float | None] = {}

    def news(self, reasons: Mapping[str, str], now: float) -> list[tuple[str, str]]:
        """Takes what each run waits for now, and gives each run and reason to announce."""
        self._since = {wait: self._since.get(wait, now) for wait in reasons.items()}
        due = [
            wait
            for wait, since in self._since.items()
            if since is not None and now - since > _NOTABLE_SECONDS
        ]
        self._since.update(dict.fromkeys(due))
        return due
