"""Settings for sandboxes and the routes to them."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from evalfarm.core.settings.farm import Names
from evalfarm.core.values import Strict, Timeout, Value


def _parse(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f"must be JSON, as in a pod's specification ({error})") from None


_JSON = BeforeValidator(_parse)


class PodResources(Strict):
    requests: dict[str, str | float] = {}
    limits: dict[str, str | float] = {}


class SandboxSettings(Value):
    sandbox: Literal["local", "kubernetes"] = "local"

    # The rest is for Kubernetes.
    route: Literal["port-forward", "direct"] = "port-forward"
    sandbox_namespace: str = "evalfarm-sandboxes"
    #: The image of an environment that names none.
    sandbox_image: str | None = None
    guest_image: str | None = None
    sandbox_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = None
    sandbox_pull_secrets: Names = []
    sandbox_runtime_class: str | None = None
    sandbox_priority_class: str | None = None
    #: Its token is never mounted.
    sandbox_service_account: str | None = None
    sandbox_node_selector: Annotated[dict[str, str], _JSON] = {}
    sandbox_tolerations: Annotated[list[dict[str, Any]], _JSON] = []
    sandbox_affinity: Annotated[dict[str, Any], _JSON] = {}
    sandbox_annotations: Annotated[dict[str, str], _JSON] = {}
    #: An environment's `cpu` and `memory` take the place of both the request and the limit.
    sandbox_resources: Annotated[PodResources, _JSON] = PodResources(
        requests={"cpu": "100m", "memory": "256Mi", "ephemeral-storage": "64Mi"},
        limits={"memory": "4Gi", "ephemeral-storage": "10Gi"},
    )
    #: From when a pod has its node until it runs, which includes pulling its image.
    sandbox_start_timeout: Timeout = 600
