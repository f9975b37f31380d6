"""Inside a body's process: finds the evals that the plan names."""

from collections.abc import Sequence
from pathlib import Path

from evalfarm.errors import UsageError
from evalfarm.evaluation import Eval
from evalfarm.loading import load_evals

_ADVICE: dict[type, str] = {
    ModuleNotFoundError: "; on a farm, evals can import only the project's files and the worker's packages",
    FileNotFoundError: "; if git ignores it, list it under `include` in evalfarm.toml",
}


def load_planned(root: Path, file: str, names: Sequence[str]) -> list[Eval]:
    declared = {each.name: each for each in load_evals(root, file)}
    for name in names:
        if name not in declared:
            raise UsageError(
                f'{file} does not declare "{name}" on the worker; '
                "evals must not depend on variables, time or chance"
            )
    return [declared[name] for name in names]


def find_problems(root: Path, evals: dict[str, list[str]]) -> list[str]:
    """`evals` maps each file to the names that it should declare."""
    problems: dict[str, str] = {}
    for file, names in evals.items():
        try:
            load_planned(root, file, names)
        except UsageError as error:
            cause = error.__cause__
            advice = _ADVICE.get(type(cause), "")
            problems.setdefault(str(cause or error), f"{error}{advice}".replace(f"{root}/", ""))
    return list(problems.values())
