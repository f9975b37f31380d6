"""Farms that can be broken: the chart on the development cluster, and plain processes on this machine.

Components have the chart's names: scheduler, worker, capture-node, valkey and storage.
"""

import base64
import contextlib
import json
import math
import os
import signal
import subprocess
from pathlib import Path

import boto3
import redis

from tests.farm import free_port, until
from tests.processes import browsers_of, descendants, proc


def _start(pid):
    """Orders processes by their start. One that is gone comes last."""
    fields = proc(pid, "stat").rpartition(b") ")[2].split()
    return (int(fields[19]) if fields else math.inf), pid


class Rig:
    def send(self, component, number, which=slice(None)):
        for pid in self.pids(component)[which]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    @contextlib.contextmanager
    def paused(self, component, which=slice(None)):
        pids = self.pids(component)[which]
        assert pids
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)

    def kill_browsers(self):
        for node in self.pids("capture-node"):
            for pid in browsers_of(node):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


class ProcessRig(Rig):
    host = "127.0.0.1"

    def __init__(self, farm, s3, lease):
        self.farm, self.s3, self.lease = farm, s3, lease
        self.client_env = farm.client_env
        self.bucket = farm.env["EVALFARM_STORE"].removeprefix("s3://")
        self._bucket_client = s3.client()

    def _daemons(self, component):
        return {"valkey": [self.farm.redis], "storage": [self.s3]}.get(component) or self.farm.services[
            component
        ]

    def pids(self, component):
        return [daemon.process.pid for daemon in self._daemons(component)]

    def crash(self, component, which=slice(None)):
        """`kill -9`, and a new process in its place."""
        for daemon in self._daemons(component)[which]:
            daemon.stop(signal.SIGKILL)
        for daemon in self._daemons(component)[which]:
            daemon.start()

    def stop_workers(self):
        for worker in self.farm.services["worker"]:
            worker.stop()
            worker.start()

    def replace_scheduler(self):
        """As an upgrade does. Both cannot have the client's port, so the second only takes the lead."""
        (first,) = self.farm.services["scheduler"]
        second = self.farm.add("scheduler", EVALFARM_PORT=free_port())
        first.stop()
        first.start()
        self.farm.services["scheduler"].remove(second)
        second.stop()

    @contextlib.contextmanager
    def storage_away(self):
        self.s3.stop(signal.SIGKILL)
        try:
            yield
        finally:
            self.s3.start()

    def redis(self):
        return self.farm.redis.client()

    def keys(self, prefix):
        return self.s3.keys(self.bucket, prefix)

    def read(self, key):
        return self._bucket_client.get_object(Bucket=self.bucket, Key=key)["Body"].read()

    def sandboxes(self):
        pids = (pid for worker in self.pids("worker") for pid in descendants(worker))
        return [pid for pid in pids if proc(pid, "comm") == b"bwrap\n"]

    def await_health(self):
        pass


def kubectl(*arguments, namespace="evalfarm", stdin=None):
    command = ["kubectl", "--namespace", namespace, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, input=stdin).stdout


class ChartRig(Rig):
    """The farm that `scripts/dev-farm up` installs."""

    host = "10.213.0.1"
    bucket = "evalfarm"

    def __init__(self, lease):
        self.lease = lease
        secret = json.loads(kubectl("get", "secret", "evalfarm", "-o", "json"))["data"]
        self._secret = {name: base64.b64decode(value).decode() for name, value in secret.items()}
        self._addresses = {
            name: kubectl("get", "service", f"evalfarm-{name}", "-o", "jsonpath={.spec.clusterIP}")
            for name in ("scheduler", "valkey", "storage")
        }
        server = f"http://{self._addresses['scheduler']}:8750"
        self.client_env = {"EVALFARM_SERVER": server, "EVALFARM_TOKEN": self._secret["token"]}
        self._bucket_client = boto3.client(
            "s3",
            endpoint_url=f"http://{self._addresses['storage']}:8333",
            aws_access_key_id=self._secret["storage-access-key"],
            aws_secret_access_key=self._secret["storage-secret-key"],
            region_name="us-east-1",
        )

    def pods(self, component, namespace="evalfarm"):
        selector = f"app.kubernetes.io/component={component}"
        pods = json.loads(kubectl("get", "pods", "-l", selector, "-o", "json", namespace=namespace))["items"]
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def pids(self, component, namespace="evalfarm"):
        """The main process of each pod's running container, as this machine numbers it."""
        statuses = (
            s for pod in self.pods(component, namespace) for s in pod["status"].get("containerStatuses", [])
        )
        containers = [
            s["containerID"].rpartition("/")[2].encode() for s in statuses if "running" in s["state"]
        ]
        everyone = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
        groups = {pid: proc(pid, "cgroup") for pid in everyone if proc(pid, "comm") != b"tini\n"}
        members = ([pid for pid, group in groups.items() if container in group] for container in containers)
        return [min(pids, key=_start) for pids in members if pids]

    def crash(self, component, which=slice(None)):
        """`kill -9`. The pod is then replaced, which spares the kubelet's growing pause before a restart."""
        pods = [pod["metadata"]["name"] for pod in self.pods(component)][which]
        self.send(component, signal.SIGKILL, which)
        kubectl("delete", "pod", *pods, "--grace-period=1", "--wait=false")

    def stop_workers(self):
        kubectl("delete", "pods", "-l", "app.kubernetes.io/component=worker", "--wait=false")

    def replace_scheduler(self):
        kubectl("rollout", "restart", "deployment/evalfarm-scheduler")
        kubectl("rollout", "status", "deployment/evalfarm-scheduler", "--timeout=3m")

    @contextlib.contextmanager
    def storage_away(self):
        kubectl("scale", "statefulset/evalfarm-storage", "--replicas=0")
        self.send("storage", signal.SIGKILL)
        try:
            yield
        finally:
            kubectl("scale", "statefulset/evalfarm-storage", "--replicas=1")

    @contextlib.contextmanager
    def routes_cut(self):
        """Resets every connection to a guest's port, and refuses new ones, inside each sandbox's network."""
        chain = "type filter hook input priority 0; tcp dport 47750 reject with tcp reset;"
        rules = f"table inet cut {{ chain cut {{ {chain} }}; }}"
        pids = self.pids("sandbox", "evalfarm-sandboxes")

        def nft(script):
            commands = (["nsenter", "-t", str(pid), "-n", "nft", script] for pid in pids)
            return sum(subprocess.run(command, capture_output=True).returncode == 0 for command in commands)

        try:
            yield nft(rules)
        finally:
            nft("delete table inet cut")

    def remove_sandbox(self, pod, how="delete"):
        if how == "delete":
            kubectl(
                "delete", "pod", pod, "--wait=false", "--ignore-not-found", namespace="evalfarm-sandboxes"
            )
        else:
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
            path = f"/api/v1/namespaces/evalfarm-sandboxes/pods/{pod}/eviction"
            with contextlib.suppress(subprocess.CalledProcessError):  # its attempt may have just ended
                kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))

    def redis(self):
        return redis.Redis(self._addresses["valkey"], password=self._secret["valkey-password"])

    def keys(self, prefix):
        pages = self._bucket_client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, Prefix=prefix
        )
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def read(self, key):
        return self._bucket_client.get_object(Bucket=self.bucket, Key=key)["Body"].read()

    def sandboxes(self):
        return [pod["metadata"]["name"] for pod in self.pods("sandbox", "evalfarm-sandboxes")]

    def await_health(self):
        def is_healthy():
            workloads = json.loads(kubectl("get", "deployments,statefulsets", "-o", "json"))["items"]
            return all(
                each["status"].get("readyReplicas")
                == each["status"].get("replicas")
                == each["spec"]["replicas"]
                for each in workloads
            )

        until(is_healthy, "every pod of the farm to be ready", 240)
