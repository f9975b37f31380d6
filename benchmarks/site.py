"""What a group measures on: real farms, a real store and the real command, gone when the group is done."""

import contextlib
import functools
import json
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.processes import await_calm
from tests.farm import S3, Farm, Project, until
from tests.sandboxes.cluster import kubectl
from tests.sandboxes.rig import DEBIAN, GUEST

_T = TypeVar("_T")

CACHE = Path.home() / ".cache/evalfarm-dev/bench"
SERVICES = ("scheduler", "worker", "capture-node")
#: The default limits. Without a request, Kubernetes would reserve the whole limit.
_POD_RESOURCES = {
    "requests": {"memory": "16Mi", "ephemeral-storage": "1Mi"},
    "limits": {"memory": "4Gi", "ephemeral-storage": "10Gi"},
}


class Site(contextlib.ExitStack):
    def __init__(self, root: Path, quick: bool) -> None:
        super().__init__()
        self._root = root
        self._quick = quick

    def size(self, full: _T, *, quick: _T) -> _T:
        return quick if self._quick else full

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._root))

    def project(self, env: Mapping[str, str] | None = None) -> Project:
        """A copy of benchmarks/project."""
        source = Path(__file__).with_name("project")
        return Project(shutil.copytree(source, self.folder() / "bench"), env=env)

    def farm(self, services: Sequence[str] = SERVICES, **env: object) -> Farm:
        """A farm of plain processes that has a prefix of its own in S3. Enter it to start it."""
        name = f"bench-{secrets.token_hex(4)}"
        return Farm(
            self.folder(), services, {**self._s3.env(f"bench/{name}"), "EVALFARM_FARM_ID": name, **env}
        )

    def farm_on_cluster(self, services: Sequence[str] = SERVICES, **env: object) -> Farm:
        """Its pods reserve next to nothing, like the peer's, so that two cores can hold a hundred."""
        return self.farm(
            services,
            EVALFARM_SANDBOX="kubernetes",
            EVALFARM_SANDBOX_NAMESPACE=self.namespace,
            EVALFARM_SANDBOX_IMAGE=DEBIAN,
            EVALFARM_GUEST_IMAGE=GUEST,
            EVALFARM_SANDBOX_RESOURCES=json.dumps(_POD_RESOURCES),
            **env,
        )

    @functools.cached_property
    def bucket(self) -> Any:
        """Stores an object, given its `Key` and `Body`."""
        return functools.partial(self._s3.client().put_object, Bucket="bench")

    @functools.cached_property
    def namespace(self) -> str:
        name = f"bench-{secrets.token_hex(4)}"
        kubectl("create", "namespace", name)
        self.callback(kubectl, "delete", "namespace", name, "--wait=false")
        self.callback(self.await_no_pods)
        self.callback(kubectl, "delete", "pods", "--all", "-n", name, "--wait=false")
        kubectl("wait", "--for=create", "-n", name, "serviceaccount/default", "--timeout=60s")
        return name

    def pods(self) -> list[str]:
        return str(kubectl("get", "pods", "-n", self.namespace, "-o", "name")).split()

    def await_no_pods(self) -> None:
        """So that nobody is timed while the other's pods are being taken down."""
        until(lambda: not self.pods(), "the pods to go", 300)
        await_calm(self.size(15, quick=0))

    @functools.cached_property
    def _s3(self) -> S3:
        s3 = self.enter_context(S3(self.folder()))
        client = s3.client()
        client.create_bucket(Bucket="bench")
        for number in range(20):  # the first writes wait for volumes
            client.put_object(Bucket="bench", Key=f"warm/{number}", Body=b"warm")
        return s3


def command(project: Project, *arguments: object, code: int = 0, **env: object) -> Any:
    """Runs `evalfarm`, which has to end as expected."""
    result = project.command(*arguments, env=env)
    if result.code != code:
        raise RuntimeError(f"evalfarm {arguments} exited with {result.code}:\n{result.output[-4000:]}")
    return result


def attempts(project: Project, *arguments: object, code: int = 0) -> list[dict[str, Any]]:
    """Runs evals, and gives their attempts' records."""
    return list(command(project, "run", "--json", *arguments, code=code).record["attempts"])


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began
