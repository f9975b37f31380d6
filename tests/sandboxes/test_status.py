"""Statuses that the development cluster cannot be made to give."""

import pytest

from evalfarm.core.errors import LimitExceeded, SandboxLost
from evalfarm.core.settings import Settings
from evalfarm.errors import UsageError
from evalfarm_guest import procfs
from evalfarm_worker.sandboxes.kubernetes.status import Status

LIMITS = {"memory": "1Gi", "ephemeral-storage": "2Gi"}
BY_THE_NODE = [{"type": "DisruptionTarget", "status": "True", "message": "The node was low on resource"}]


def status(state=None, limits=LIMITS, **fields):
    containers = [{"name": "sandbox", "image": "app", "state": state}] if state else []
    spec = {"nodeName": "node", "containers": [{"name": "sandbox", "resources": {"limits": limits}}]}
    return Status({"metadata": {}, "spec": spec, "status": {"containerStatuses": containers, **fields}})


def killed(reason):
    return {"terminated": {"reason": reason, "exitCode": 137}}


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        (status(killed("Error"), phase="Failed", reason="Evicted", conditions=BY_THE_NODE), SandboxLost),
        (
            status(phase="Failed", reason="Evicted", message="The node had condition: [DiskPressure]"),
            SandboxLost,
        ),
        (status(killed("Error"), phase="Failed", reason="Evicted"), LimitExceeded),
        (status(killed("OOMKilled"), phase="Failed"), LimitExceeded),
        (status(killed("OOMKilled"), phase="Failed", limits={}), SandboxLost),
        (status(killed("OOMKilled"), phase="Failed", conditions=BY_THE_NODE), SandboxLost),
        (status(killed("Error"), phase="Running"), type(None)),
        (status({"waiting": {"reason": "ErrImagePull", "message": "pull QPS exceeded"}}), type(None)),
    ],
    ids=[
        "node short",
        "not admitted",
        "own disk",
        "own memory",
        "no limit",
        "node's memory",
        "too soon",
        "throttled",
    ],
)
def test_only_a_sandboxs_own_limit_counts_against_it(given, ending):
    assert type(given.downfall) is ending


def test_a_pod_that_a_full_node_turns_away_is_waited_for():
    given = status(phase="Failed", reason="OutOfcpu", message="Node didn't have enough resource: cpu")
    assert given.turned_away and "enough resource" in given.lacks_room


@pytest.mark.parametrize(
    ("events", "passed"),
    [(b"oom 1\noom_kill 1\n", True), (b"max 9\noom 0\noom_kill 0\n", False), (b"oom 0\noom_kill 1\n", False)],
)
def test_the_guest_reads_the_counters_of_cgroup_v2(monkeypatch, events, passed):
    monkeypatch.setattr(procfs, "read", lambda path: events if path.endswith("memory.events") else b"")
    assert procfs.out_of_memory() is passed


def test_a_setting_that_is_not_json_is_named():
    with pytest.raises(UsageError, match="EVALFARM_SANDBOX_TOLERATIONS: must be JSON"):
        Settings.read({"EVALFARM_SANDBOX_TOLERATIONS": "key=sandboxes"})
