"""Where each thing lies in the store."""

import hashlib
import re
import unicodedata

from evalfarm.core.plan import PlannedAttempt

BUNDLES = "bundles/"
RUNS = "runs/"
ORDERS = "open/"
SUMMARIES = "history/"
PROJECTS = "projects/"
BASELINES = "baselines/"


def bundle(sha256: str) -> str:
    return f"{BUNDLES}{sha256}.tar.gz"


def order(run: str) -> str:
    return f"{ORDERS}{run}.json"


def summary(run: str) -> str:
    return f"{SUMMARIES}{run}.json"


def run_folder(run: str) -> str:
    return f"{RUNS}{run}/"


def plan(run: str) -> str:
    return f"{run_folder(run)}plan.json"


def record(run: str) -> str:
    return f"{run_folder(run)}run.json"


def journal(run: str) -> str:
    """The folder of what has finished so far, while the run is going."""
    return f"{run_folder(run)}journal/"


def attempts(run: str) -> str:
    """The folder that holds every try's files."""
    return f"{run_folder(run)}attempts/"


def try_dir(attempt: PlannedAttempt, try_id: str) -> str:
    """An attempt record's `dir`."""
    return f"attempts/{slug(attempt.cell.eval.name)}.{attempt.id}/{try_id}"


def file(run: str, directory: str, path: str) -> str:
    """A file of the try whose `dir` is `directory`."""
    return f"{run_folder(run)}{directory}/{path}"


def project(name: str) -> str:
    return f"{PROJECTS}{_unique(name)}.json"


def baselines(project_name: str) -> str:
    return f"{BASELINES}{_unique(project_name)}/"


def baseline(project_name: str, cell: tuple[str, str | None, str, str | None], name: str) -> str:
    """The approved shot of a project, a cell's `key` and a capture's name."""
    return f"{baselines(project_name)}{_unique(*cell)}/{_unique(name)}.png"


def slug(name: str) -> str:
    """A name that is safe in any file system, key and URL. Different names can share one."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower())[:60].strip("-") or "x"


def _unique(first: str, *rest: str | None) -> str:
    parts = (unicodedata.normalize("NFC", part or "") for part in (first, *rest))
    return f"{slug(first)}-{hashlib.sha256(chr(0).join(parts).encode()).hexdigest()[:16]}"
