"""Sandbox pods on the development cluster."""

import asyncio
import copy
import json
import os

import pytest

from evalfarm.core.cluster import Cluster, ClusterDown, open_cluster
from evalfarm.core.errors import ImageMissing, LimitExceeded, SandboxLost, SandboxRefused
from evalfarm.core.tasks import alongside
from evalfarm_guest import wire
from evalfarm_worker.sandboxes.kubernetes import watch
from tests.sandboxes.cluster import kubectl, load_image, pods
from tests.sandboxes.rig import GUEST, eventually, on_kubernetes, open_site

pytestmark = pytest.mark.cluster


@pytest.fixture
async def site(namespace):
    async with open_site(**on_kubernetes(namespace)) as opened:
        yield opened
    assert not pods(namespace, opened.settings.farm_id)


@pytest.fixture(scope="module")
def unusual_image():
    return load_image(
        "localhost/evalfarm-test-unusual:dev",
        {
            "etc/passwd": "app:x:1234:1235::/nowhere:/bin/sh\nother:x:2000:2000::/:/bin/sh\n",
            "etc/group": "app:x:1235:\nother:x:2000:\nextra:x:2001:other\n",
        },
        User="app",
        Entrypoint=["/bin/false"],
        Cmd=["ignored"],
        WorkingDir="/bin",
        Env=["PATH=/bin", "PYTHONHOME=/the/images", "LD_LIBRARY_PATH=/the/images"],
    )


def only_pod(site):
    (pod,) = pods(site.settings.sandbox_namespace, site.settings.farm_id)
    return pod


async def test_a_pod_is_labelled_and_confined_and_holds_no_secret(site):
    async with site.start(values={"KEY": "a-secret-value"}, env={"A": "a-variable"}, network="none") as rig:
        pod = only_pod(site)
        assert not await rig.run("test -e /var/run/secrets/kubernetes.io")
        assert "NoNewPrivs:\t1\nSeccomp:\t2" in await rig.output("cat /proc/self/status")
        labels = pod["metadata"]["labels"]
        async with open_cluster(site.settings) as cluster:
            assert await cluster.sandboxes() == {labels["evalfarm/try"]: pod["metadata"]["name"]}
        async with open_cluster(site.settings.model_copy(update={"farm_id": "another"})) as cluster:
            assert await cluster.sandboxes() == {}
            await cluster.delete("no-such-pod")
    assert (labels["app.kubernetes.io/component"], labels["evalfarm/network"]) == ("sandbox", "none")
    text, token = json.dumps(pod), rig.sandbox.relay.token
    assert wire.digest(token) in text
    assert not any(secret in text for secret in (token, "a-secret-value", "a-variable", "hostPath"))


async def test_the_operators_settings_reach_the_pod(namespace):
    name = f"test-{os.urandom(4).hex()}"
    runtime = {
        "apiVersion": "node.k8s.io/v1",
        "kind": "RuntimeClass",
        "metadata": {"name": name},
        "handler": "runc",
    }
    toleration = {"key": "sandboxes", "operator": "Exists"}
    environ = {
        "EVALFARM_SANDBOX_RUNTIME_CLASS": name,
        "EVALFARM_SANDBOX_PULL_SECRETS": "one, two",
        "EVALFARM_SANDBOX_NODE_SELECTOR": '{"kubernetes.io/os": "linux"}',
        "EVALFARM_SANDBOX_TOLERATIONS": json.dumps([toleration]),
        "EVALFARM_SANDBOX_RESOURCES": '{"requests": {"cpu": "5m", "memory": "2Gi"}, "limits": {"cpu": 1}}',
    }
    kubectl("create", "-f", "-", stdin=json.dumps(runtime))
    try:
        async with open_site(environ, **on_kubernetes(namespace)) as site, site.start(memory="100Mi"):
            spec = only_pod(site)["spec"]
    finally:
        kubectl("delete", "runtimeclass", name)
    assert (spec["runtimeClassName"], spec["nodeSelector"]) == (name, {"kubernetes.io/os": "linux"})
    assert (
        spec["imagePullSecrets"] == [{"name": "one"}, {"name": "two"}] and toleration in spec["tolerations"]
    )
    assert spec["containers"][-1]["resources"] == {
        "requests": {"cpu": "5m", "memory": "100Mi"},
        "limits": {"cpu": "1", "memory": "100Mi"},
    }


@pytest.mark.parametrize(
    ("user", "identity"),
    [(None, "1234 1235"), ("other", "2000 2000 2001"), ("root", "0 0"), ("77:88", "77 88")],
)
async def test_an_image_with_a_user_an_entry_point_and_a_python_of_its_own_works(
    site, unusual_image, user, identity
):
    async with site.start(image=unusual_image, user=user, files={"a/b": b"x"}) as rig:
        await rig.output('echo y >> a/b && touch new "$HOME/new"')
        command = "echo $(id -u) $(id -G) $PWD $PYTHONHOME $LD_LIBRARY_PATH"
        assert await rig.output(command) == f"{identity} /workspace /the/images /the/images\n"
        assert "+xy\n" in await rig.workspace.diff()


@pytest.mark.parametrize(
    ("fields", "error", "reason"),
    [
        (
            {"image": "localhost/no-such-image:dev"},
            ImageMissing,
            "localhost/no-such-image:dev cannot be pulled",
        ),
        ({"image": "Not A Name"}, ImageMissing, "Not A Name cannot be pulled"),
        ({"image": GUEST}, ImageMissing, "needs /bin/sh"),
        ({"user": "nobody-at-all"}, SandboxRefused, 'no user "nobody-at-all"'),
        ({"user": "99999999999"}, SandboxRefused, "runAsUser"),
    ],
    ids=["missing", "misnamed", "no shell", "no user", "invalid"],
)
async def test_a_pod_that_can_never_start_names_the_cause(site, fields, error, reason):
    with pytest.raises(error, match=reason):
        async with site.start(**fields):
            pass


async def test_memory_over_the_limit_names_the_limit(site):
    async with site.start(memory="64Mi") as rig:
        assert (await rig.run("kill -9 $$")).exit_code == 137
        with pytest.raises(LimitExceeded, match="memory limit of 64Mi"):
            await rig.run("tail /dev/zero")


async def test_memory_over_the_limit_in_the_background_is_noticed_too(site):
    async with site.start(memory="64Mi") as rig:
        with pytest.raises(LimitExceeded, match="memory limit of 64Mi"):
            await rig.background("tail /dev/zero; exit 1")
            await rig.sandbox.lost()


async def test_a_guest_that_is_itself_killed_for_memory_names_the_limit(site):
    """With cgroup v2 that is the usual case, since the whole container is killed."""
    async with site.start(memory="64Mi") as rig:
        with pytest.raises(LimitExceeded, match="memory limit of 64Mi"):
            await rig.run("echo 1000 > /proc/1/oom_score_adj; head -c 60m /dev/zero > /dev/shm/a; sleep 600")


async def test_disk_over_the_limit_names_the_limit(namespace):
    settings = on_kubernetes(namespace, sandbox_resources={"limits": {"ephemeral-storage": "30Mi"}})
    async with open_site(**settings) as site, site.start() as rig:
        with pytest.raises(LimitExceeded, match="disk limit of 30Mi"):
            await rig.run("head -c 40m /dev/zero > /tmp/large; sleep 600")


async def test_a_limit_that_the_cluster_lowers_is_refused_and_one_that_it_respells_is_not(
    namespace, monkeypatch
):
    create = Cluster.create

    async def create_with_less(cluster, pod):
        admitted = copy.deepcopy(pod)
        admitted["spec"]["containers"][-1]["resources"]["limits"]["ephemeral-storage"] = "64Mi"
        await create(cluster, admitted)

    settings = on_kubernetes(namespace, sandbox_resources={"limits": {"ephemeral-storage": "1024Mi"}})
    async with open_site(**settings) as site:
        async with site.start() as rig:
            assert await rig.run("true")
        monkeypatch.setattr(Cluster, "create", create_with_less)
        with pytest.raises(SandboxRefused, match="ephemeral-storage limit from 1024Mi to 64Mi"):
            async with site.start():
                pass


@pytest.mark.parametrize("how", ["deleted", "evicted"])
async def test_a_pod_that_is_taken_away_is_lost_and_never_a_failed_command(site, namespace, how):
    async with site.start() as rig:
        running = asyncio.create_task(rig.run("touch began; sleep 600"))
        await eventually(lambda: rig.run("test -e began"))
        name = only_pod(site)["metadata"]["name"]
        if how == "deleted":
            kubectl("delete", "pod", "-n", namespace, name, "--wait=false")
        else:
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
            path = f"/api/v1/namespaces/{namespace}/pods/{name}/eviction"
            kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))
        with pytest.raises(SandboxLost, match="Eviction API" if how == "evicted" else "deleted"):
            await running


async def test_a_deletion_that_the_watch_missed_is_found_by_listing_again(namespace, monkeypatch):
    broken = asyncio.Event()
    follow = watch.Watch._follow

    async def deaf_until_broken(self, version):
        if not started.is_set():
            async with alongside(follow(self, version)):
                await started.wait()
        await broken.wait()
        raise ClusterDown("cut")

    started = asyncio.Event()
    monkeypatch.setattr(watch.Watch, "_follow", deaf_until_broken)
    async with open_site(**on_kubernetes(namespace)) as site, site.start() as rig:
        started.set()
        await rig.sandbox.verify()
        await (await site.routes.cluster()).delete(only_pod(site)["metadata"]["name"])
        broken.set()
        with pytest.raises(SandboxLost, match="deleted"):
            await rig.sandbox.lost()


async def hold(site, **fields):
    async with site.start(**fields) as rig:
        return await rig.output("echo ran")


async def test_a_quota_makes_a_sandbox_wait_with_the_reason_and_then_start(namespace):
    reasons = asyncio.Queue()
    kubectl("create", "quota", "one", "-n", namespace, "--hard=pods=1")
    try:
        settings = on_kubernetes(namespace, patience=0.5)
        async with open_site(**settings) as site, asyncio.TaskGroup() as group:
            async with site.start():
                second = group.create_task(hold(site, hooks={"on_wait": reasons.put_nowait}))
                assert "exceeded quota: one" in await reasons.get()
            assert await second == "ran\n" and reasons.empty()
    finally:
        kubectl("delete", "quota", "one", "-n", namespace)


async def test_a_full_cluster_makes_a_sandbox_wait_past_its_start_timeout_and_a_cancel_frees_the_pod(
    namespace,
):
    reasons = asyncio.Queue()
    async with open_site(**on_kubernetes(namespace, sandbox_start_timeout=0.1)) as site:
        async with alongside(hold(site, cpu="1000", hooks={"on_wait": reasons.put_nowait})):
            assert "Insufficient cpu" in await reasons.get()
            await asyncio.sleep(0.5)
            assert only_pod(site)["status"]["phase"] == "Pending"
        assert not pods(namespace, site.settings.farm_id)
