"""Makes a project's plans."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from evalfarm.core.options import RunOptions
from evalfarm.core.plan import Plan
from evalfarm.evaluation import Eval
from evalfarm_cli.project import git
from evalfarm_cli.project.cascade import resolve
from evalfarm_cli.project.collection import DEFAULT_FOLDER, collect, eval_files
from evalfarm_cli.project.config import Project
from evalfarm_cli.project.contents import list_contents
from evalfarm_cli.project.definitions import Definitions
from evalfarm_cli.project.environments import Environments
from evalfarm_cli.project.packing import Bundle, pack
from evalfarm_cli.project.selection import Choice, narrow
from evalfarm_cli.project.specification import specify


@dataclass(frozen=True)
class Checkout:
    """A project as it is on this machine: imported and packed."""

    project: Project
    evals: Sequence[tuple[str, Eval]]
    bundle: Bundle

    def plan(self, choice: Choice) -> Plan:
        root, layers = self.project.root, self.project.layers(choice.profile)
        environments, definitions = Environments(root, self.bundle.digests), Definitions(root)
        commit, branch = git.revision(root, os.environ)
        # Not validated: only the filters settle whether it is within the limit on attempts.
        whole = Plan.model_construct(
            project=self.project.name,
            profile=choice.profile,
            commit=commit,
            branch=branch,
            bundle=self.bundle.sha256,
            options=resolve(RunOptions, layers),
            evals=[
                specify(file, declared, layers, environments, definitions, root)
                for file, declared in self.evals
            ],
        )
        return narrow(whole, choice)

    def takes_captures(self, plan: Plan) -> bool:
        """A guess, good enough to start a browser ahead of need."""
        files = {spec.file for spec in plan.evals}
        return any(b".capture(" in (self.project.root / file).read_bytes() for file in files)


@contextmanager
def check_out(project: Project, paths: Sequence[str] = ()) -> Iterator[Checkout]:
    root = project.root
    # A folder with no evals may be anything, such as a home, so that is settled before it is walked.
    has_evals = paths or (root / DEFAULT_FOLDER).exists()
    contents = list_contents(root, project.config.include) if has_evals else []
    evals = collect(root, eval_files(root, paths, contents))
    with pack(root, contents) as bundle:
        yield Checkout(project, evals, bundle)
