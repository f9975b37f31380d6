"""Where a guest is."""

from typing import Literal

from pydantic import Field

from evalfarm.core.values import Value


class Route(Value):
    kind: Literal["socket", "port-forward", "direct"]
    #: The name of an abstract Unix socket, a pod's name, or a pod's address.
    target: str

    def __str__(self) -> str:
        return f"the {self.kind} route to {self.target}"


class RelayAddress(Value):
    """All that it takes to make TCP connections from inside one sandbox, and nothing more."""

    route: Route
    token: str = Field(repr=False)
