"""What an agent's output says about one turn."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from evalfarm.results import Entry, TurnStatus
from evalfarm.usage import Usage


@dataclass(frozen=True)
class Charge:
    """Tokens of one model, and their cost if the program gives it."""

    usage: Usage
    model: str | None = None
    cost: float | None = None
    #: The tokens are of several requests, so a surcharge on long prompts cannot be told from their number.
    summed: bool = False


@dataclass(frozen=True)
class Refusal:
    """The provider's answer to a request that failed."""

    #: The HTTP status, or None if the provider could not be reached.
    status: int | None
    message: str


@dataclass
class News:
    """What the worker has not heard yet."""

    #: Each with whether it goes on from the entry before.
    entries: list[tuple[Entry, bool]] = field(default_factory=list)
    #: None withdraws a charge.
    charges: dict[str, Charge | None] = field(default_factory=dict)

    def joined_entries(self) -> list[tuple[Entry, bool]]:
        """With each run of pieces as one entry, since a program can print millions."""
        runs: list[tuple[Entry, bool, list[str]]] = []
        for entry, continues in self.entries:
            if not (continues and runs and runs[-1][0].kind == entry.kind):
                runs.append((entry, continues, []))
            runs[-1][2].append(entry.text)
        return [(replace(entry, text="".join(pieces)), continues) for entry, continues, pieces in runs]


class Report:
    """An agent's `read` fills this in, line by line."""

    def __init__(self, earlier: "Report | None" = None) -> None:
        #: Counts from 1.
        self.turn: int = earlier.turn + 1 if earlier else 1
        #: Whether the program has named its session, or said or done anything, in this turn.
        self.started = False
        self._session: str | None = earlier.session if earlier else None
        #: For `read`'s own use, such as running totals. It lasts for the whole conversation.
        self.memory: dict[str, Any] = earlier.memory if earlier else {}
        #: Left unset, the exit code decides.
        self.status: TurnStatus | None = None
        #: The last request's failure, unless the model has been heard from since.
        self.refusal: Refusal | None = None
        self.charges: dict[str, Charge] = {}
        self._news = News()

    @property
    def session(self) -> str | None:
        """What the program needs to go on with this conversation."""
        return self._session

    @session.setter
    def session(self, session: str | None) -> None:
        self._session = session
        self.started = self.started or bool(session)

    def say(self, text: str, *, continues: bool = False) -> None:
        """A message of the agent's. With `continues`, it goes on from a message right before it."""
        self._add_text("assistant", text, continues)

    def think(self, text: str, *, continues: bool = False) -> None:
        self._add_text("reasoning", text, continues)

    def call(self, tool: str, arguments: object, call_id: str | None = None) -> None:
        self._add(Entry("tool_call", json.dumps(arguments, ensure_ascii=False), tool, call_id))

    def result(self, output: str, call_id: str | None = None, *, failed: bool = False) -> None:
        self._add(Entry("tool_result", output, None, call_id, failed))

    def charge(self, request: str, charge: Charge) -> None:
        """Counts one request's tokens. A later charge under the same name replaces this one."""
        if self.charges.get(request) != charge:
            self.charges[request] = self._news.charges[request] = charge

    def settle(self, *charges: Charge) -> None:
        """Replaces every charge so far with the turn's totals."""
        self._news.charges |= dict.fromkeys(self.charges)
        self.charges = {}
        for number, charge in enumerate(charges):
            self.charge(f"total {number}", charge)

    def top_up(self, total: Usage, model: str | None = None) -> None:
        """Charges what the turn's `total` has beyond the charges so far: those of one model, or of all."""
        charges = (charge for charge in self.charges.values() if model in (None, charge.model))
        rest = beyond(total, sum((charge.usage for charge in charges), Usage()))
        if rest.tokens:
            self.charge(f"rest of {model}", Charge(rest, model, summed=True))

    def is_new(self, name: str) -> bool:
        """True the first time in a conversation. It tells a `meter`'s new lines from those it repeats."""
        seen: set[str] = self.memory.setdefault("seen", set())
        new = name not in seen
        seen.add(name)
        return new

    def refuse(self, status: int | None, message: str) -> None:
        """A request to the provider failed with this HTTP status; None if it could not be reached.

        Call it only for the program's own error events, never for what a tool or the model wrote.
        """
        self.refusal = Refusal(status, message)

    def take_news(self) -> News:
        news, self._news = self._news, News()
        return news

    def _add_text(self, kind: Literal["assistant", "reasoning"], text: str, continues: bool) -> None:
        if text:
            self._add(Entry(kind, text), continues)

    def _add(self, entry: Entry, continues: bool = False) -> None:
        self.started = True
        if entry.kind != "tool_result":
            self.refusal = None
        self._news.entries.append((entry, continues))


def beyond(total: Usage, part: Usage) -> Usage:
    """What a running total has gained."""
    return Usage(**{name: max(0, value - getattr(part, name)) for name, value in vars(total).items()})
