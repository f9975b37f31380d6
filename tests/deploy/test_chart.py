import base64
import tomllib

import pytest
import yaml

from evalfarm.core.models.providers import PROVIDERS
from evalfarm.core.settings import PREFIX, Settings
from tests.deploy.chart import CHART, SERVICES, Refused, helm, render, values_in
from tests.farm import REPOSITORY


def settings_of(rendering, service):
    variables = rendering.env(service)
    names = {name.removeprefix(PREFIX).lower() for name in variables if name.startswith(PREFIX)}
    assert names <= set(Settings.model_fields)
    return Settings.read(variables)


def test_the_chart_lints_and_has_the_projects_version():
    helm("lint", "--strict", CHART, values=values_in("everything.yaml"))
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert chart["version"] == chart["appVersion"] == version


def test_by_default_a_farm_brings_its_own_servers_and_nothing_optional(defaults):
    assert set(defaults.pods()) == {*SERVICES, "valkey", "storage", "test"}
    optional = {"Ingress", "HorizontalPodAutoscaler", "ResourceQuota", "PodMonitor", "PrometheusRule"}
    assert not optional & {each["kind"] for each in defaults}
    assert defaults.one("Service", "scheduler")["spec"]["type"] == "ClusterIP"
    for server in ("valkey", "storage"):
        assert defaults.one("StatefulSet", server)["spec"]["volumeClaimTemplates"]


def test_the_charts_defaults_for_sandboxes_are_the_programs_own(defaults):
    settings, plain = settings_of(defaults, "worker"), Settings()
    for field in ("sandbox_resources", "sandbox_start_timeout", "sandbox_namespace", "route", "slots"):
        assert getattr(settings, field) == getattr(plain, field)
    assert settings.secrets == []


def test_values_reach_the_services_as_their_settings(everything):
    scheduler, worker, node = (settings_of(everything, service) for service in SERVICES)
    given = values_in("everything.yaml")["sandboxes"]
    assert {each.farm_id for each in (scheduler, worker, node)} == {"big"}
    assert scheduler.agent_limits == {"claude-code": 20, "codex": 5}
    assert (scheduler.ui, scheduler.lease, worker.lease) == (False, 30, 45)
    assert (worker.slots, worker.drain, worker.body_memory_mib, node.capture_slots) == (50, 3600, 10**6, 6)
    assert worker.sandbox_image == "registry.example.com/team/evalfarm-sandbox:7"
    assert worker.guest_image == "registry.example.com/team/evalfarm-guest:7"
    assert (worker.sandbox_runtime_class, worker.sandbox_priority_class) == ("gvisor", "low")
    assert worker.sandbox_pull_secrets == given["pullSecrets"]
    assert worker.sandbox_node_selector == given["nodeSelector"]
    assert worker.sandbox_tolerations == given["tolerations"]
    assert worker.sandbox_affinity == given["affinity"]
    assert worker.sandbox_annotations == given["podAnnotations"]


def test_a_runtime_class_changes_the_route_unless_one_is_chosen(everything):
    assert {everything.env(service)["EVALFARM_ROUTE"] for service in SERVICES} == {"direct"}
    chosen = render({"sandboxes": {"runtimeClassName": "crun", "route": "port-forward"}})
    assert chosen.env("worker")["EVALFARM_ROUTE"] == "port-forward"


def test_each_service_has_its_own_size_and_placement(everything):
    scheduler, worker, node = (everything.pods()[service]["spec"] for service in SERVICES)
    assert (scheduler["nodeSelector"], node["nodeSelector"]) == ({"pool": "system"}, {"pool": "capture"})
    assert node["tolerations"] == [{"key": "capture", "operator": "Exists"}]
    assert not {"nodeSelector", "tolerations"} & set(worker)
    assert everything.container("worker")["resources"]["requests"]["cpu"] == 2
    replicas = [everything.one("Deployment", service)["spec"].get("replicas") for service in SERVICES]
    assert replicas == [2, None, 3], "an upgrade must leave an autoscaled number alone"
    (autoscaler,) = everything.all("HorizontalPodAutoscaler")
    assert autoscaler["spec"]["scaleTargetRef"]["name"] == "evalfarm-worker"
    assert autoscaler["spec"]["maxReplicas"] == 40


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_is_probed_on_its_metrics_port_and_has_time_to_drain(everything, service):
    container, settings = everything.container(service), settings_of(everything, service)
    assert {"name": "metrics", "containerPort": settings.metrics_port} in container["ports"]
    assert container["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": "metrics"}
    assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "metrics"}
    assert everything.pods()[service]["spec"]["terminationGracePeriodSeconds"] >= settings.drain + 10


def test_every_pod_is_unprivileged_with_a_read_only_root(everything):
    pods = everything.pods()
    assert set(pods) == {*SERVICES, "valkey", "storage", "sweep", "test"}
    for component, pod in pods.items():
        security = {**pod["spec"]["securityContext"], **everything.container(component)["securityContext"]}
        assert security["runAsNonRoot"] and security["readOnlyRootFilesystem"]
        assert security["allowPrivilegeEscalation"] is False
        assert security["capabilities"] == {"drop": ["ALL"]}
        assert (security["seccompProfile"] == {"type": "RuntimeDefault"}) == (component != "capture-node")
        assert pod["spec"].get("automountServiceAccountToken", True) == (component in SERVICES)
        assert pod["spec"]["imagePullSecrets"] == [{"name": "pull"}]


def test_without_chromiums_sandbox_a_capture_node_gets_the_default_seccomp_profile(defaults):
    assert settings_of(defaults, "capture-node").browser_sandbox
    rendering = render({"captureNode": {"browserSandbox": False}})
    assert not settings_of(rendering, "capture-node").browser_sandbox
    assert "seccompProfile" not in rendering.container("capture-node")["securityContext"]


def test_sandboxes_have_a_guarded_namespace_and_an_account_with_no_token(defaults, everything):
    namespace = defaults.one("Namespace", "sandbox")["metadata"]
    assert namespace["labels"]["pod-security.kubernetes.io/enforce"] == "baseline"
    account = defaults.one("ServiceAccount", "sandbox")
    assert account["automountServiceAccountToken"] is False
    assert account["metadata"]["name"] == settings_of(defaults, "worker").sandbox_service_account
    quota = everything.one("ResourceQuota", "sandbox")
    assert quota["spec"]["hard"] == {"pods": "200", "requests.memory": "400Gi", "count/configmaps": "1000000"}
    assert quota["metadata"]["namespace"] == account["metadata"]["namespace"] == namespace["name"]
    assert not everything.all("Namespace")


def test_each_install_makes_credentials_of_its_own_and_keeps_them_out_of_pods(defaults, everything):
    made = [*(each.one("Secret", "credentials")["data"].values() for each in (defaults, everything))]
    values = {base64.b64decode(value).decode() for release in made for value in release}
    assert len(values) == 10 and all(len(value) >= 32 for value in values)
    assert not any(value in str(defaults.pods()) for value in values)


def test_only_the_scheduler_and_its_clients_hold_the_token(everything):
    holders = {component for component in everything.pods() if "EVALFARM_TOKEN" in everything.env(component)}
    assert holders == {"scheduler", "sweep", "test"}


def test_credentials_can_come_from_the_operators_secret():
    rendering = render({"credentials": {"existingSecret": "mine"}})
    assert [each["metadata"]["name"] for each in rendering.all("Secret")] == ["evalfarm-storage"]
    assert rendering.env("scheduler")["EVALFARM_READ_TOKEN"] == "mine/read-token"
    assert rendering.env("worker")["VALKEY_PASSWORD"] == rendering.env("valkey")["REDISCLI_AUTH"]


def test_workers_get_all_keys_and_capture_nodes_only_those_of_models(everything):
    assert everything.container("worker")["envFrom"] == [{"secretRef": {"name": "keys"}}]
    assert settings_of(everything, "worker").secrets == ["ANTHROPIC_API_KEY", "GITHUB_TOKEN"]
    of_models = {name for each in PROVIDERS.values() for name in (*each.key_variables, each.url_variable)}
    for service, expected in {"capture-node": of_models, "scheduler": set()}.items():
        assert "envFrom" not in everything.container(service)
        assert {name for name, value in everything.env(service).items() if "keys/" in value} == expected


def test_external_redis_and_s3_with_a_cloud_role_replace_the_bundled_servers():
    role = {"eks.amazonaws.com/role-arn": "arn:aws:iam::1:role/evalfarm"}
    rendering = render(
        {
            "externalRedis": {"existingSecret": "redis"},
            "externalS3": {"bucket": "evals", "prefix": "farm", "region": "eu-west-1"},
            "serviceAccount": {"annotations": role},
        }
    )
    assert not rendering.all("StatefulSet")
    for service in SERVICES:
        settings = settings_of(rendering, service)
        assert (settings.redis_url, settings.store, settings.s3_endpoint) == (
            "redis/url",
            "s3://evals/farm",
            None,
        )
        assert {k: v for k, v in settings.environ.items() if "AWS" in k} == {
            "AWS_DEFAULT_REGION": "eu-west-1"
        }
        assert rendering.one("ServiceAccount", service)["metadata"]["annotations"] == role
    assert "annotations" not in rendering.one("ServiceAccount", "sandbox")["metadata"]


def test_external_s3_can_take_keys_and_an_endpoint():
    store = {"bucket": "evals", "endpoint": "https://s3.example.com", "existingSecret": "s3"}
    settings = settings_of(render({"externalS3": store}), "capture-node")
    assert (settings.store, settings.s3_endpoint) == ("s3://evals", "https://s3.example.com")
    assert settings.environ["AWS_SECRET_ACCESS_KEY"] == "s3/AWS_SECRET_ACCESS_KEY"


def test_a_sweep_is_never_tried_again_or_run_twice_at_once(everything):
    arguments = {}
    for sweep in everything.all("CronJob"):
        job = sweep["spec"]["jobTemplate"]["spec"]
        assert (sweep["spec"]["concurrencyPolicy"], job["backoffLimit"]) == ("Forbid", 0)
        assert job["template"]["spec"]["restartPolicy"] == "Never"
        arguments[sweep["metadata"]["name"]] = job["template"]["spec"]["containers"][0]["args"]
    assert arguments == {
        "evalfarm-nightly": ["run", "--project=shop", "--against=previous", "--profile=nightly"],
        "evalfarm-weekly": ["run", '--project=Bob\'s "café"', "--against=previous:nightly", "--max-cost=200"],
        "evalfarm-paused": ["run", "--project=old", "--against=previous"],
    }


def test_the_ingress_leads_to_the_api_and_not_to_the_metrics(everything):
    ingress = everything.one("Ingress", "scheduler")["spec"]
    service = everything.one("Service", "scheduler")
    assert ingress["tls"] == [{"hosts": ["evals.example.com"], "secretName": "certificate"}]
    backend = ingress["rules"][0]["http"]["paths"][0]["backend"]["service"]
    assert backend == {"name": service["metadata"]["name"], "port": {"name": "http"}}
    assert service["spec"]["ports"] == [{"name": "http", "port": 8750, "targetPort": "http"}]


def test_two_releases_in_one_namespace_share_no_object(defaults):
    def names(rendering):
        return {
            (each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in rendering
        }

    other = render(release="staging")
    assert not names(defaults) & names(other)
    assert other.env("worker")["EVALFARM_FARM_ID"] == "staging-evalfarm"


SWEEP = {"name": "nightly", "project": "shop", "schedule": "@daily"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"workers": {"replicas": 3}}, "workers"),
        ({"worker": {"slots": 0}}, "slots"),
        ({"sandboxes": {"route": "tunnel"}}, "route"),
        ({"sandboxes": {"namespace": "evalfarm"}}, "could mount the farm's Secrets"),
        ({"networkPolicy": {"destinations": [{"ports": [{"port": 443}]}]}}, "destinations"),
        ({"ingress": {"enabled": True}}, "needs ingress.host"),
        ({"keys": {"existingSecret": "absent"}}, "create it first, or list its names"),
        ({"keys": {"secrets": ["KEY"]}}, "set keys.existingSecret"),
        ({"keys": {"existingSecret": "keys", "secrets": ["AWS_SECRET_ACCESS_KEY"]}}, "the farm uses"),
        ({"keys": {"existingSecret": "keys", "secrets": ["EVALFARM_REDIS_URL"]}}, "the farm uses"),
        ({"keys": {"existingSecret": "keys", "secrets": ["A,VALKEY_PASSWORD"]}}, "keys"),
        ({"sweeps": [{"name": "nightly", "schedule": "@daily"}]}, "project"),
        ({"sweeps": [SWEEP, SWEEP]}, "two are named nightly"),
        ({"externalS3": {"endpoint": "https://s3.example.com"}}, "set externalS3.bucket"),
    ],
)
def test_a_mistake_in_the_values_is_refused_by_name(values, message):
    with pytest.raises(Refused, match=message):
        render(values)
