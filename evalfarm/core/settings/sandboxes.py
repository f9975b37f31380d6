"""Settings for sandboxes and the routes to them."""

from typing import Literal

from evalfarm.core.values import Value


class SandboxSettings(Value):
    sandbox: Literal["local", "kubernetes"] = "local"
    route: Literal["port-forward", "direct"] = "port-forward"
    sandbox_namespace: str = "evalfarm-sandboxes"
    #: The image of an environment that names none.
    sandbox_image: str | None = None
    guest_image: str | None = None
