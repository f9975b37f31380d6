"""The chart on the development cluster: what it permits, and what runs on it."""

import json
import re
import shutil
import socket
import ssl
import urllib.error
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
import redis
from PIL import Image

from tests.deploy.chart import CHART, SERVICES, Refused, helm, render, values_in
from tests.deploy.installed import KEYS, NAMESPACE, SANDBOXES, output_of
from tests.deploy.prometheus import Prometheus
from tests.farm import REPOSITORY, Project, Result, needs, until

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]

SERVICE_PODS = 5


@pytest.fixture(scope="module")
def monitored():
    monitoring = {"podMonitor": {"enabled": True}, "alerts": {"enabled": True}}
    return render({"sweeps": values_in("installed.yaml")["sweeps"], "monitoring": monitoring})


@pytest.fixture(scope="module")
def prometheus(installed_farm, monitored, tmp_path_factory):
    with Prometheus(tmp_path_factory.mktemp("prometheus"), monitored) as server:
        yield server


@dataclass
class Watched:
    """A run, and by how much Prometheus saw counters grow meanwhile."""

    result: Result
    growth: dict


@pytest.fixture(scope="module")
def examples(installed_farm, prometheus, tmp_path_factory):
    root = tmp_path_factory.mktemp("examples") / "examples"
    project = Project(root, env=installed_farm.client_env)
    ignored = shutil.ignore_patterns(".evalfarm", "node_modules", "__pycache__")
    shutil.copytree(REPOSITORY / "examples", root, ignore=ignored, dirs_exist_ok=True)
    counters = {
        "outcomes": ("evalfarm_attempts_total", "outcome"),
        "shots by node": ('evalfarm_captures_total{result="saved"}', "pod"),
        "sandboxes by worker": ("evalfarm_sandbox_start_seconds_count", "pod"),
    }

    def read():
        prometheus.catch_up(SERVICE_PODS)
        return {name: Counter(prometheus.sums(*counter)) for name, counter in counters.items()}

    before = read()
    result = project.run()
    return Watched(result, {name: dict(counts - before[name]) for name, counts in read().items()})


@pytest.fixture(scope="module")
def sweep(installed_farm, tmp_path_factory):
    """The project, after the chart's sweep has run it once."""
    files = {
        "evalfarm.toml": "[profiles.nightly]\nruns = 2",
        "evals/sum_eval.py": """
            from evalfarm import evaluate

            @evaluate("sum")
            async def add(c):
                assert (await c.exec("expr 1 + 1")).stdout == "2\\n"
        """,
    }
    project = Project(tmp_path_factory.mktemp("sweep") / "swept", files, installed_farm.client_env)
    pushed = project.command("push")
    assert pushed.code == 0, pushed.output
    installed_farm.kubectl("create", "job", "by-hand", "--from=cronjob/evalfarm-nightly")
    ended = "jsonpath={.status.conditions[*].type}"
    state = until(lambda: installed_farm.kubectl("get", "job", "by-hand", "-o", ended), "the sweep", 300)
    assert "Fail" not in state, installed_farm.kubectl("logs", "job/by-hand")
    return project


def test_the_examples_pass_with_both_workers_and_both_capture_nodes_at_work(installed_farm, examples):
    assert examples.result.code == 0, examples.result.output
    for name, component in {"sandboxes by worker": "worker", "shots by node": "capture-node"}.items():
        pods = {pod["metadata"]["name"] for pod in installed_farm.pods(component)}
        assert len(pods) == 2 and set(examples.growth[name]) == pods
    pictures = [
        examples.result.file(attempt, artifact["path"])
        for attempt in examples.result.record["attempts"]
        for artifact in attempt["artifacts"]
        if artifact["media_type"] == "image/png"
    ]
    assert pictures
    for picture in pictures:
        with Image.open(picture) as image:
            assert len(image.getcolors(2**24)) > 1, f"{picture} is blank"
    installed_farm.until_no_sandbox_is_left()


def test_prometheus_counts_what_the_run_record_says(examples):
    record = examples.result.record
    assert examples.growth["outcomes"] == {outcome: n for outcome, n in record["counts"].items() if n}
    assert sum(examples.growth["sandboxes by worker"].values()) == sum(a["tries"] for a in record["attempts"])
    shots = [shot for attempt in record["attempts"] for shot in attempt["captures"] if not shot["failure"]]
    assert sum(examples.growth["shots by node"].values()) == len(shots)


def test_a_sweep_started_by_hand_records_a_run_with_its_profile(sweep, prometheus):
    record = sweep.command("show", "latest", "--json").record
    assert (record["status"], record["profile"], record["counts"]["pass"]) == ("complete", "nightly", 2)
    latest = 'evalfarm_project_pass_ratio{project="swept", profile="nightly"} == 1'
    until(lambda: prometheus.query(latest), "the project's gauges")


def test_every_dashboard_and_alert_query_is_valid_and_names_series_that_exist(
    prometheus, monitored, examples, sweep
):
    (group,) = monitored.one("PrometheusRule", "monitoring")["spec"]["groups"]
    queries = [(rule["expr"], "") for rule in group["rules"]]
    for path in (CHART / "dashboards").glob("*.json"):
        dashboard = json.loads(path.read_text())
        queries += [(t["expr"], t["legendFormat"]) for panel in dashboard["panels"] for t in panel["targets"]]
        for variable in dashboard["templating"]["list"]:
            if found := re.fullmatch(r"label_values\((\w+)(\{.*\})?, (\w+)\)", variable["query"]):
                queries.append((found[1] + (found[2] or "{}"), "{{" + found[3] + "}}"))
    assert len(queries) > 50
    until(lambda: prometheus.query('evalfarm_project_regressed{project="swept"}'), "the project's gauges")

    for template, legend in queries:
        variables = {"job": prometheus.job, "project": ".*", "__rate_interval": "1m", "__range": "1h"}
        query = re.sub(r"\$(\w+)", lambda found, given=variables: given[found[1]], template)
        prometheus.query(query)
        selectors = re.findall(r"\w+\{[^}]*\}", query)
        assert len(selectors) >= max(1, query.count("evalfarm_")), query
        labels = set(re.findall(r"\w+", " ".join(re.findall(r"(?:by \(|\{\{)([\w, ]+)", query + legend))))
        for selector in selectors:
            series = prometheus.query(selector)
            assert series, f"nothing is named {selector}"
            assert labels <= {label for each in series for label in each["metric"]}, query

    (evaluated,) = prometheus.get("rules")["groups"]
    assert {rule["health"] for rule in evaluated["rules"]} == {"ok"}
    assert not prometheus.query('ALERTS{alertstate="firing"}')


@pytest.mark.parametrize("service", SERVICES)
def test_promtool_accepts_the_metrics_and_none_holds_an_id(installed_farm, examples, service):
    text = installed_farm.metrics(installed_farm.pods(service)[0])
    output_of(needs("promtool"), "check", "metrics", stdin=text)
    record = examples.result.record
    assert "evalfarm_" in text
    assert not any(f'"{each["id"]}"' in text for each in (record, *record["attempts"]))


def test_helm_test_passes(installed_farm):
    log = output_of("helm", "test", "evalfarm", "--namespace", NAMESPACE, "--logs")
    assert "Succeeded" in log and "2 passed" in log


def rights(account, namespace):
    """What `kubectl auth can-i --list` grants, as (resource, verb)."""
    who = f"--as=system:serviceaccount:{NAMESPACE}:{account}"
    rows = output_of("kubectl", "auth", "can-i", "--list", "--no-headers", "--namespace", namespace, who)
    granted = re.findall(r"^(\S*) .*\[(.*)\]$", rows, re.MULTILINE)
    return {(resource, verb) for resource, verbs in granted for verb in verbs.split()}


def test_each_service_may_do_its_job_among_the_sandboxes_and_nothing_anywhere_else(installed_farm):
    tunnel = {("pods/portforward", "get"), ("pods/portforward", "create")}
    expected = {
        "scheduler": {("pods", "list"), ("pods", "delete")},
        "worker": {("pods", verb) for verb in ("create", "list", "watch", "delete")} | tunnel,
        "capture-node": tunnel,
    }
    everybody = rights("nobody", "default")
    for service, wanted in expected.items():
        assert rights(f"evalfarm-{service}", SANDBOXES) - everybody == wanted
        for elsewhere in (NAMESPACE, "kube-system"):
            assert rights(f"evalfarm-{service}", elsewhere) == everybody


def test_not_even_a_worker_may_mount_the_host_in_a_sandbox(installed_farm):
    def create(*volumes):
        spec = {"containers": [{"name": "main", "image": "localhost/busybox:dev"}], "volumes": volumes}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "never-made"}, "spec": spec}
        worker = f"--as=system:serviceaccount:{NAMESPACE}:evalfarm-worker"
        command = ["create", worker, "--dry-run=server", "-f", "-"]
        installed_farm.kubectl(*command, namespace=SANDBOXES, stdin=json.dumps(pod))

    create()
    with pytest.raises(AssertionError, match=r"PodSecurity.*hostPath"):
        create({"name": "host", "hostPath": {"path": "/tmp"}})


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_runs_as_non_root_on_a_read_only_root(installed_farm, service):
    script = "id -u; awk '$2 == \"/\" { print $4 }' /proc/mounts | cut -d, -f1"
    assert installed_farm.exec(installed_farm.pods(service)[0], script).split() == ["10001", "ro"]


def test_chromiums_own_sandbox_is_on_in_the_capture_pod(installed_farm):
    pod = installed_farm.pods("capture-node")[0]
    # The brackets keep the script from finding itself.
    script = """
        for process in /proc/1 $(grep -sl 'type=[r]enderer' /proc/[0-9]*/cmdline | xargs -r dirname); do
            awk '/^NSpid/ { depth = NF - 1 } /^Seccomp:/ { print depth, $2 }' $process/status
        done; true
    """
    first, *renderers = until(lambda: (rows := installed_farm.exec(pod, script).splitlines())[1:] and rows)
    assert first == "1 0", "the pod itself has no filter, so any is Chromium's"
    for row in renderers:
        namespaces, seccomp = map(int, row.split())
        assert namespaces > 1 and seccomp == 2


def test_a_sandbox_gets_the_secrets_it_names_and_nothing_of_the_farm(installed_farm, tmp_path):
    source = """
        from evalfarm import Environment, evaluate

        @evaluate("look around", environment=Environment("keyed", secrets=["{name}"]))
        async def look(c):
            assert (await c.exec("printenv {name} | wc -c")).stdout.strip() == "{length}"
            assert not await c.exec("env | grep -E '^(OPENAI|AWS|VALKEY|EVALFARM_(TOKEN|REDIS))'")
            assert not await c.exec("test -e /var/run/secrets/kubernetes.io")
            assert await c.exec("grep 'NoNewPrivs:.1' /proc/self/status")
    """
    project = Project(tmp_path / "keyed", env=installed_farm.client_env)

    def run(name):
        project.write({"evals/key_eval.py": source.format(name=name, length=len(KEYS["SHOP_TOKEN"]) + 1)})
        return project.run()

    allowed = run("SHOP_TOKEN")
    assert allowed.code == 0, allowed.output
    refused = run("AWS_SECRET_ACCESS_KEY")
    assert refused.code != 0 and "the farm has no secret AWS_SECRET_ACCESS_KEY" in refused.output


def test_keys_that_the_secret_does_not_hold_are_refused_at_install(installed_farm):
    values = {"keys": {"existingSecret": "keys", "secrets": ["SHOP_TOKEN", "SHOP_TOKN"]}}
    with pytest.raises(Refused, match="names SHOP_TOKN, which the Secret keys does not hold"):
        helm("template", "other", CHART, "--namespace", NAMESPACE, "--dry-run=server", values=values)


def test_valkey_demands_its_password_and_neither_forgets_nor_evicts(installed_farm):
    address = installed_farm.pods("valkey")[0]["status"]["podIP"]
    with redis.Redis(address, retry=None) as anonymous, pytest.raises(redis.AuthenticationError):
        anonymous.ping()
    with redis.Redis(address, password=installed_farm.credentials()["valkey-password"]) as client:
        config = client.config_get("appendonly", "maxmemory-policy", "dir")
    assert config == {"appendonly": "yes", "maxmemory-policy": "noeviction", "dir": "/data"}


def test_every_open_port_of_the_store_demands_credentials(installed_farm):
    (pod,) = installed_farm.pods("storage")
    address = pod["status"]["podIP"]
    sockets = [row.split() for row in installed_farm.exec(pod, "cat /proc/net/tcp*").splitlines()]
    listening = [row[1].split(":") for row in sockets if row[3] == "0A"]
    assert {int(port, 16) for host, port in listening if host != "0100007F"} == {8333, 18333}

    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"http://{address}:8333/evalfarm", timeout=30)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    with (
        pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"),
        context.wrap_socket(socket.create_connection((address, 18333), timeout=30)) as connection,
    ):
        connection.recv(1)


def test_the_api_server_accepts_every_optional_object(installed_farm):
    rendering = render(values_in("everything.yaml"), release="other")
    # The Prometheus Operator is not installed here.
    items = [each for each in rendering if "coreos" not in each["apiVersion"]]
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    accepted = output_of(
        "kubectl", "create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=listing
    )
    assert len(accepted.splitlines()) == len(items)


GATED = """
    from evalfarm import evaluate

    @evaluate("gated", cases={"short": "short", "long": "long"}, runs=2)
    async def gated(c):
        c.log(f"began {c.case}")
        assert await c.exec(f"touch /tmp/waiting; until [ -e /tmp/{c.case} ]; do sleep 0.5; done")
        await c.write_file("index.html", "<h1>still here</h1>")
        shot = await c.capture(await c.serve("python3 -m http.server $PORT"))
        assert "still here" in shot.text
"""


def test_an_upgrade_in_mid_run_loses_no_attempt_and_keeps_the_credentials(installed_farm, tmp_path):
    farm = installed_farm

    def ids(*components):
        return {pod["metadata"]["uid"] for component in components for pod in farm.pods(component)}

    def waiting(count, but=()):
        """The sandboxes, once that many have an attempt at its gate."""
        pods = [pod for pod in farm.pods("sandbox") if pod["metadata"]["uid"] not in but]
        running = len(pods) == count and all(pod["status"]["phase"] == "Running" for pod in pods)
        return running and all("waiting" in farm.exec(pod, "ls /tmp") for pod in pods) and pods

    farm.until_no_sandbox_is_left()
    credentials, services, servers = farm.credentials(), ids(*SERVICES), ids("valkey", "storage")
    project = Project(tmp_path / "upgraded", {"evals/gated_eval.py": GATED}, farm.client_env)
    with ThreadPoolExecutor() as threads, project.start("run", "--json") as client:
        try:
            first = until(lambda: waiting(4), "the attempts to start", 300)
            upgrade = threads.submit(farm.up, "--set=sandboxes.route=direct")
            stopping = lambda: any("deletionTimestamp" in pod["metadata"] for pod in farm.pods("worker"))  # noqa: E731
            until(lambda: stopping() or upgrade.done(), "a worker to be stopped", 600)
            list(threads.map(lambda pod: farm.exec(pod, "touch /tmp/short"), first))
            upgrade.result()
            old = {pod["metadata"]["uid"] for pod in first}
            for pod in until(lambda: waiting(2, but=old), "the long attempts to start again", 300):
                farm.exec(pod, "touch /tmp/long")
            stdout, stderr = client.communicate(timeout=300)
        except BaseException:
            client.terminate()
            print(*client.communicate())
            raise

    assert client.returncode == 0, stderr
    assert [(each["outcome"], each["tries"]) for each in json.loads(stdout)["attempts"]] == [("pass", 1)] * 4
    assert (stderr.count("began short"), stderr.count("began long")) == (2, 4)
    until(lambda: not services & ids(*SERVICES), "the old pods to go")
    assert (farm.credentials(), ids("valkey", "storage")) == (credentials, servers)
    farm.until_no_sandbox_is_left()
