"""Where a project begins."""

from pathlib import Path

CONFIG_FILE = "evalfarm.toml"
HISTORY_FOLDER = ".evalfarm"


def find_root() -> Path:
    """The nearest folder that holds `evalfarm.toml`, else the current folder."""
    here = Path.cwd().resolve()
    return next((folder for folder in (here, *here.parents) if (folder / CONFIG_FILE).is_file()), here)
