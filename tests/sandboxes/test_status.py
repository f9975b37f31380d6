"""Statuses that the development cluster cannot be made to give."""

import pytest

from evalfarm.core.errors import ImageMissing, LimitExceeded, SandboxLost
from evalfarm.core.settings import Settings
from evalfarm.errors import UsageError
from evalfarm_guest import procfs
from evalfarm_guest.operations import Operations
from evalfarm_worker.sandboxes.kubernetes.status import Status

LIMITS = {"memory": "1Gi", "ephemeral-storage": "2Gi"}
BY_THE_NODE = [{"type": "DisruptionTarget", "status": "True", "message": "The node was low on resource"}]


def status(state=None, limits=LIMITS, requests=None, **fields):
    containers = [{"name": "sandbox", "image": "app", "state": state}] if state else []
    resources = {"limits": limits, "requests": requests or limits}
    spec = {"nodeName": "node", "containers": [{"name": "sandbox", "resources": resources}]}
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


def test_a_pod_over_its_request_is_not_blamed_for_what_may_be_the_nodes_shortage():
    ending = status(killed("OOMKilled"), phase="Failed", requests={"memory": "256Mi"}).downfall
    assert type(ending) is SandboxLost and "memory limit of 1Gi" in str(ending)


@pytest.mark.parametrize(
    ("cause", "ending"),
    [
        ("", type(None)),
        (": ErrImagePull: pull QPS exceeded", type(None)),
        (": unexpected status: 503 Service Unavailable", type(None)),
        (": not found", ImageMissing),
    ],
)
def test_a_back_off_means_a_missing_image_only_by_its_cause(cause, ending):
    waiting = {"reason": "ImagePullBackOff", "message": f'Back-off pulling image "app"{cause}'}
    assert type(status({"waiting": waiting}).downfall) is ending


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


@pytest.mark.parametrize(
    "files",
    [
        {"memory.events": b"oom 0\noom_kill 1\n"},
        {
            "memory.oom_control": b"oom_kill 1\n",
            "memory.max_usage_in_bytes": b"5",
            "memory.limit_in_bytes": b"9",
        },
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_the_guest_reports_a_process_that_the_nodes_shortage_killed(monkeypatch, files):
    monkeypatch.setattr(procfs, "read", lambda path: files.get(path.rpartition("/")[2], b""))
    with pytest.raises(OSError, match="node ran out of memory"):
        Operations(None, "").table["health"]()


def test_a_setting_that_is_not_json_is_named():
    with pytest.raises(UsageError, match="EVALFARM_SANDBOX_TOLERATIONS: must be JSON"):
        Settings.read({"EVALFARM_SANDBOX_TOLERATIONS": "key=sandboxes"})
