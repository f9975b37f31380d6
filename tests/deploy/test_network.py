"""The development cluster enforces no NetworkPolicy, so these tests read the rendered ones."""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

import pytest

from evalfarm.core.cluster import labels
from evalfarm_guest.wire import PORT as GUEST_PORT
from tests.deploy.chart import SERVICES, render


@dataclass
class End:
    address: str = "10.1.2.3"
    namespace: str | None = None
    labels: dict = field(default_factory=dict)


def selects(selector, given):
    expressions = selector.get("matchExpressions", [])
    assert all(each["operator"] == "In" for each in expressions)
    return selector.get("matchLabels", {}).items() <= given.items() and all(
        given.get(each["key"]) in each["values"] for each in expressions
    )


def is_peer(peer, end, home):
    if block := peer.get("ipBlock"):
        inside = [
            ip_address(end.address) in ip_network(each) for each in (block["cidr"], *block.get("except", []))
        ]
        return inside[0] and not any(inside[1:])
    name = "kubernetes.io/metadata.name"
    namespaces = peer.get("namespaceSelector", {"matchLabels": {name: home}})
    return bool(
        end.namespace
        and selects(namespaces, {name: end.namespace})
        and selects(peer.get("podSelector", {}), end.labels)
    )


def permits(rendering, direction, pod, other, port):
    policies = [
        each["spec"]
        for each in rendering.all("NetworkPolicy")
        if each["metadata"]["namespace"] == pod.namespace
        and selects(each["spec"]["podSelector"], pod.labels)
        and direction in each["spec"]["policyTypes"]
    ]
    side = "from" if direction == "Ingress" else "to"
    return not policies or any(
        (not rule.get(side) or any(is_peer(peer, other, pod.namespace) for peer in rule[side]))
        and (not rule.get("ports") or any(each["port"] == port for each in rule["ports"]))
        for policy in policies
        for rule in policy.get(direction.lower(), [])
    )


def reaches(rendering, source, target, port):
    return permits(rendering, "Egress", source, target, port) and permits(
        rendering, "Ingress", target, source, port
    )


def sandbox(rendering, network="internet"):
    settings = rendering.env("worker")
    own = {**labels.of_farm(settings["EVALFARM_FARM_ID"]), labels.NETWORK: network}
    return End(namespace=settings["EVALFARM_SANDBOX_NAMESPACE"], labels=own)


def farm_pods(rendering):
    return {
        name: End("10.1.2.4", "evalfarm", pod["metadata"]["labels"]) for name, pod in rendering.pods().items()
    }


DNS = End("10.0.0.10", "kube-system", {"k8s-app": "kube-dns"})
PUBLIC = [End("198.51.100.7"), End("2001:db8:2::1")]
GATEWAY = End("10.9.0.7")


def test_a_sandbox_reaches_dns_and_the_internet(defaults):
    assert reaches(defaults, sandbox(defaults), DNS, 53)
    assert not reaches(defaults, sandbox(defaults), DNS, 9153)
    assert all(reaches(defaults, sandbox(defaults), host, 443) for host in PUBLIC)


@pytest.mark.parametrize(
    "address",
    [
        *("10.0.0.1", "172.31.0.1", "192.168.1.1", "100.100.100.200", "169.254.169.254", "168.63.129.16"),
        *("192.0.0.192", "240.0.0.1", "fd00:ec2::254", "fe80::1", "64:ff9b::a00:1"),
    ],
)
def test_the_policies_keep_a_sandbox_from_private_and_metadata_addresses(defaults, address):
    assert not reaches(defaults, sandbox(defaults), End(address), 80)


def test_a_sandbox_reaches_neither_the_farm_nor_another_sandbox(everything):
    for target in (sandbox(everything), *farm_pods(everything).values()):
        for port in (GUEST_PORT, 5173, 6379, 8333, 8750, 9750):
            assert not reaches(everything, sandbox(everything), target, port)


@pytest.mark.parametrize("network", ["internet", "none"])
def test_only_workers_and_capture_nodes_reach_a_sandbox_and_only_its_guest(everything, network):
    pods, target = farm_pods(everything), sandbox(everything, network)
    pods["namesake"] = End(namespace="elsewhere", labels=pods["worker"].labels)
    admitted = {name for name, pod in pods.items() if reaches(everything, pod, target, GUEST_PORT)}
    assert admitted == {"worker", "capture-node"}
    assert not reaches(everything, pods["worker"], target, 5173)


def test_network_none_cuts_a_sandbox_off_from_everything(everything):
    for target, port in [(DNS, 53), (GATEWAY, 4000), *((host, 443) for host in PUBLIC)]:
        assert reaches(everything, sandbox(everything), target, port)
        assert not reaches(everything, sandbox(everything, "none"), target, port)


def test_the_operator_opens_one_port_of_a_gateway_and_closes_further_ranges(defaults, everything):
    assert not reaches(defaults, sandbox(defaults), GATEWAY, 4000)
    assert not reaches(everything, sandbox(everything), GATEWAY, 22)
    for own in (End("203.0.113.9"), End("2001:db8:1::9")):
        assert reaches(defaults, sandbox(defaults), own, 443)
        assert not reaches(everything, sandbox(everything), own, 443)


def test_the_internet_can_be_closed_to_all_sandboxes():
    rendering = render({"networkPolicy": {"internet": False}})
    assert reaches(rendering, sandbox(rendering), DNS, 53)
    assert not any(reaches(rendering, sandbox(rendering), host, 443) for host in PUBLIC)


@pytest.mark.parametrize(("server", "port"), [("valkey", 6379), ("storage", 8333)])
def test_only_the_services_reach_the_bundled_servers(everything, server, port):
    pods = farm_pods(everything)
    assert {name for name, pod in pods.items() if reaches(everything, pod, pods[server], port)} == set(
        SERVICES
    )
    assert not reaches(everything, pods["worker"], pods[server], port + 10_000)
