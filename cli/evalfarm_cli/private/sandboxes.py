"""Whether this machine can be a farm, and the way to one if it cannot."""

import sys
from importlib import resources

from evalfarm_cli.errors import FarmUnusable


def sandbox_problem() -> str | None:
    if sys.platform != "linux":
        return (
            f"local sandboxes need Linux, and this is {'macOS' if sys.platform == 'darwin' else sys.platform}"
        )
    from evalfarm_worker.sandboxes import local_sandbox_problem

    return local_sandbox_problem()


def require_local_sandboxes() -> None:
    if problem := sandbox_problem():
        fix = "`evalfarm doctor --fix` installs what is missing.\n" if sys.platform == "linux" else ""
        raise FarmUnusable(f"{problem.rstrip('.')}.\n{fix}\n{steps_to_a_farm()}")


def steps_to_a_farm() -> str:
    return (resources.files("evalfarm_cli") / "templates/farm_steps.txt").read_text("utf-8").rstrip()
