"""The pod of one sandbox."""

import re
from typing import Any

from evalfarm.core.cluster import Pod, labels
from evalfarm.core.errors import SandboxRefused
from evalfarm.core.plan import EnvironmentSpec
from evalfarm.core.settings import Settings
from evalfarm_guest import wire
from evalfarm_worker.sandboxes.sandbox import SandboxRequest

SANDBOX = "sandbox"
COPIER = "guest"

_GUEST = "/.evalfarm"
_START = f'until [ -e {_GUEST}/copied ]; do sleep 0.01 2>&-; done; exec /bin/sh {_GUEST}/guest/start "$@"'
_COPIER_LIMITS = {"cpu": "200m", "memory": "64Mi"}
_NOBODY = 65534
_CONFINED = {"allowPrivilegeEscalation": False, "privileged": False}


def manifest(
    name: str, request: SandboxRequest, settings: Settings, worker: str, guest_options: list[str]
) -> Pod:
    """It holds no secret, no variable of the environment's, and only the hashes of the guest's tokens."""
    environment = request.environment
    image = environment.image or settings.sandbox_image
    if not image:
        raise SandboxRefused(
            f'environment "{environment.name}" names no image, and the farm has no EVALFARM_SANDBOX_IMAGE'
        )
    if not settings.guest_image:
        raise SandboxRefused("the farm has no guest image; its operator must set EVALFARM_GUEST_IMAGE")
    identity, user_options = _user(environment.user)
    # A port-forward arrives on the pod's loopback, so then nothing else need be able to knock.
    host = "" if settings.route == "direct" else "127.0.0.1"
    options = [*guest_options, *user_options, f"host={host}", f"scratch={_GUEST}"]
    size = resources(environment, settings)
    guest_volume = {"name": "guest", "mountPath": _GUEST}
    copier = {
        "name": COPIER,
        "image": settings.guest_image,
        "command": ["/bin/cp", "-R", "/guest", "/copied", f"{_GUEST}/"],
        "volumeMounts": [guest_volume],
        # A quota on a kind of limit makes every container need one.
        "resources": {
            "requests": {"cpu": "1m", "memory": "8Mi"},
            "limits": {key: value for key, value in _COPIER_LIMITS.items() if key in size["limits"]},
        },
        "securityContext": {**_CONFINED, "runAsUser": _NOBODY, "capabilities": {"drop": ["ALL"]}},
    }
    sandbox = {
        "name": SANDBOX,
        "image": image,
        "imagePullPolicy": settings.sandbox_pull_policy,
        "command": ["/bin/sh", "-c", _START, "sh", *options],
        "volumeMounts": [guest_volume, {"name": "workspace", "mountPath": wire.WORKSPACE}],
        "resources": size,
        # Raw sockets would let one sandbox forge traffic to its neighbours on the node.
        "securityContext": {**_CONFINED, **identity, "capabilities": {"drop": ["NET_RAW"]}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "labels": {
                **labels.of_farm(settings.farm_id),
                labels.RUN: request.run_id,
                labels.TRY: request.try_id,
                labels.WORKER: worker,
                labels.NETWORK: environment.network,
            },
            "annotations": {
                "kubectl.kubernetes.io/default-container": SANDBOX,
                "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
                "karpenter.sh/do-not-disrupt": "true",
                **settings.sandbox_annotations,
            },
        },
        "spec": {
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
            # As an init container the copier would more than double the time to the first command,
            # since the kubelet looks only once a second for one that has ended.
            "containers": [copier, sandbox],
            "volumes": [{"name": "guest", "emptyDir": {}}, {"name": "workspace", "emptyDir": {}}],
            "imagePullSecrets": [{"name": secret} for secret in settings.sandbox_pull_secrets],
            "runtimeClassName": settings.sandbox_runtime_class,
            "priorityClassName": settings.sandbox_priority_class,
            "serviceAccountName": settings.sandbox_service_account,
            "nodeSelector": settings.sandbox_node_selector,
            "tolerations": settings.sandbox_tolerations,
            "affinity": settings.sandbox_affinity,
        },
    }


def resources(environment: EnvironmentSpec, settings: Settings) -> dict[str, dict[str, Any]]:
    own = {key: value for key, value in (("cpu", environment.cpu), ("memory", environment.memory)) if value}
    defaults = settings.sandbox_resources
    return {"requests": {**defaults.requests, **own}, "limits": {**defaults.limits, **own}}


def _user(user: str | None) -> tuple[dict[str, int], list[str]]:
    """The container's identity, and the guest's options. Only the image knows what a name stands for."""
    if user is None:
        return {}, []
    if numbers := re.fullmatch(r"([0-9]+)(?::([0-9]+))?", user):
        named = zip(("runAsUser", "runAsGroup"), numbers.groups(), strict=True)
        return {key: int(number) for key, number in named if number}, []
    return {"runAsUser": 0}, [f"user={user}"]
