"""The farm that `scripts/dev-farm` installs, shared by the tests of one session."""

import base64
import json
import subprocess
import urllib.request
from pathlib import Path

import pytest

from tests.farm import REPOSITORY, until

NAMESPACE = "evalfarm"
SANDBOXES = "evalfarm-sandboxes"
VALUES = Path(__file__).with_name("installed.yaml")
KEYS = {"SHOP_TOKEN": "shop-token-of-the-tests", "OPENAI_API_KEY": "model-key-of-the-tests"}
DEV_FARM = REPOSITORY / "scripts/dev-farm"


def output_of(*command, stdin=None):
    done = subprocess.run([*map(str, command)], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


class InstalledFarm:
    """A test that changes the farm leaves it working, with two workers and two capture nodes."""

    def up(self, *helm_arguments):
        """Installs or upgrades. Arguments from an earlier call are forgotten."""
        output_of(DEV_FARM, "up", "--values", VALUES, *helm_arguments)
        names = ["EVALFARM_SERVER", "EVALFARM_TOKEN"]
        #: The variables that point a client at it, for `Project(env=...)`.
        self.client_env = dict(
            zip(names, output_of(DEV_FARM, "run", "printenv", *names).split(), strict=True)
        )

    def kubectl(self, *arguments, namespace=NAMESPACE, stdin=None):
        return output_of("kubectl", "--namespace", namespace, *arguments, stdin=stdin)

    def pods(self, component):
        """Those that are stopping too."""
        namespace = SANDBOXES if component == "sandbox" else NAMESPACE
        selector = f"app.kubernetes.io/component={component}"
        return json.loads(self.kubectl("get", "pods", "-l", selector, "-o", "json", namespace=namespace))[
            "items"
        ]

    def exec(self, pod, script):
        """Runs a shell script in the pod."""
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        return self.kubectl("exec", name, "--", "sh", "-c", script, namespace=namespace)

    def credentials(self):
        data = json.loads(self.kubectl("get", "secret", "evalfarm", "-o", "json"))["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def metrics(self, pod):
        with urllib.request.urlopen(f"http://{pod['status']['podIP']}:9750/metrics", timeout=30) as answer:
            return answer.read().decode()

    def until_no_sandbox_is_left(self):
        until(lambda: not self.pods("sandbox"), "the sandboxes to go")


@pytest.fixture(scope="session")
def installed_farm():
    farm = InstalledFarm()
    output_of(DEV_FARM, "down")
    try:
        farm.kubectl("create", "namespace", NAMESPACE)
        farm.kubectl(
            "create", "secret", "generic", "keys", *(f"--from-literal={k}={v}" for k, v in KEYS.items())
        )
        farm.up()
        yield farm
    finally:
        output_of(DEV_FARM, "down")
