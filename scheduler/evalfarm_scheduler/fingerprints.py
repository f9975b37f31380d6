"""Hashes of what a cell is made of, by which a later run can tell what was edited."""

import hashlib
from collections.abc import Iterable, Iterator

from evalfarm.core.plan import Cell

#: The parts that say what passing means. Once one is edited, the two pass rates measure different things.
#: `definitions` is not among them: many evals can share one, so its edit would excuse a whole sweep.
YARDSTICK = frozenset({"eval", "case"})

_OPTIONS_THAT_SWAY_OUTCOMES = {"timeout", "capture", "judge", "analysis"}


def fingerprints(cells: Iterable[Cell]) -> Iterator[dict[str, str]]:
    """One for each cell."""
    options: dict[str, str] = {}
    for cell in cells:
        spec = cell.eval
        if spec.name not in options:
            chosen = spec.options.model_dump_json(include=_OPTIONS_THAT_SWAY_OUTCOMES, exclude_defaults=True)
            options[spec.name] = _short(chosen)
        agent = cell.agent and (cell.agent.model, cell.agent.version)
        yield {
            "eval": _short(spec.source_hash),
            "case": _short(spec.cases.get(cell.case or "", "")),
            "definitions": _short(spec.definitions_hash),
            "options": options[spec.name],
            "environment": _short(spec.environment_hashes.get(cell.environment.name, "")),
            "agent": _short(repr(agent) + spec.agent_hashes.get(cell.agent_name or "", "")),
        }


def edits(before: dict[str, str], after: dict[str, str]) -> list[str]:
    """The parts that differ."""
    return [part for part, digest in after.items() if before.get(part, digest) != digest]


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
