"""`evalfarm init`: a first project."""

from importlib import resources
from pathlib import Path

from evalfarm_cli.project.root import CONFIG_FILE

_FILES = {CONFIG_FILE: "evalfarm.toml", "evals/first_eval.py": "first_eval.py"}


def write_starter() -> None:
    """Writes into the current folder, and replaces nothing."""
    for name, template in _FILES.items():
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write((resources.files("evalfarm_cli") / "templates/starter" / template).read_bytes())
        except FileExistsError:
            print(f"Kept {name}, which was already there")
        else:
            print(f"Wrote {name}")
    print("\nNext: `evalfarm run`, then `evalfarm studio` to see the screenshot.")
