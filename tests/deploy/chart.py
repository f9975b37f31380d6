"""Renders the chart, with no cluster."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.farm import REPOSITORY

CHART = REPOSITORY / "helm/evalfarm"
SERVICES = ["scheduler", "worker", "capture-node"]
_TOOLS = Path(os.environ.get("DEV_CLUSTER_HOME", "/var/lib/dev-cluster"), "tools/bin")


class Refused(Exception):
    """Helm would not render these values."""


def helm(*arguments, values=None):
    program = shutil.which("helm", path=os.pathsep.join([str(_TOOLS), os.environ["PATH"]]))
    if not program:
        pytest.skip("helm is not installed")
    done = subprocess.run(
        [program, *arguments, "--values", "-"], input=json.dumps(values or {}), capture_output=True, text=True
    )
    if done.returncode:
        raise Refused(done.stderr + done.stdout)
    return done.stdout


class Rendering(list):
    """The objects of one release."""

    def all(self, kind):
        return [each for each in self if each["kind"] == kind]

    def one(self, kind, component):
        (found,) = (each for each in self.all(kind) if component_of(each) == component)
        return found

    def pods(self):
        """Every pod's template, by component."""
        jobs = [each["spec"]["jobTemplate"] for each in self.all("CronJob")]
        owners = self.all("Deployment") + self.all("StatefulSet") + jobs
        pods = [each["spec"]["template"] for each in owners] + self.all("Pod")
        return {component_of(pod): pod for pod in pods}

    def container(self, component):
        (container,) = self.pods()[component]["spec"]["containers"]
        return container

    def env(self, component):
        """A variable from a Secret has the value `SECRET/KEY`."""
        return {
            each["name"]: each.get("value") or "{name}/{key}".format(**each["valueFrom"]["secretKeyRef"])
            for each in self.container(component)["env"]
        }


def component_of(resource):
    return resource["metadata"]["labels"]["app.kubernetes.io/component"]


def render(values=None, release="evalfarm"):
    return _render(json.dumps(values), release)


@functools.cache
def _render(values, release):
    text = helm("template", release, CHART, "--namespace", "evalfarm", values=json.loads(values))
    return Rendering(filter(None, yaml.load_all(text, yaml.CSafeLoader)))


def values_in(name):
    return yaml.safe_load(Path(__file__).with_name(name).read_text())
