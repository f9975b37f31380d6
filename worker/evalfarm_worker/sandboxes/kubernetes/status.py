"""What a pod's status means for its try."""

import re
from dataclasses import dataclass
from typing import Any

from evalfarm.core.cluster import Pod
from evalfarm.core.errors import ImageMissing, LimitExceeded, SandboxLost, SandboxRefused
from evalfarm.errors import EvalfarmError
from evalfarm_guest.account import NO_SUCH_USER
from evalfarm_worker.sandboxes.kubernetes.manifest import SANDBOX
from evalfarm_worker.sandboxes.sandbox import out_of_memory

_NO_IMAGE = frozenset({"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"})
#: Kubernetes has one reason for every failed pull. These words mark those that may work when repeated.
_PASSING = re.compile(
    r"qps exceeded|too ?many ?requests|\b50[0234] [a-z]|connection reset|handshake timeout|unexpected eof",
    re.IGNORECASE,
)
_BARE_BACK_OFF = re.compile(r'Back-off pulling image "[^"]*"')
_CANNOT_RUN = frozenset({"StartError", "ContainerCannotRun"})


@dataclass(frozen=True)
class Status:
    pod: Pod
    deleted: bool = False

    @property
    def has_node(self) -> bool:
        return bool(self.pod["spec"].get("nodeName"))

    @property
    def address(self) -> str | None:
        """The pod's address, once its guest has been started."""
        running = any(each["name"] == SANDBOX and "running" in each["state"] for each in self._containers)
        return self._status.get("podIP") if running else None

    @property
    def lacks_room(self) -> str | None:
        """Why no node has room for the pod, if none has."""
        if self.turned_away:
            return f"a node had no room: {self._status.get('message')}"
        scheduled = self._condition("PodScheduled")
        if scheduled.get("status") == "False":
            return f"no node has room: {scheduled.get('message') or scheduled.get('reason')}"
        return None

    @property
    def turned_away(self) -> bool:
        """The node that the scheduler chose was full after all. The pod will never run, but another may."""
        return self._status.get("phase") == "Failed" and self._status.get("reason", "").startswith("OutOf")

    @property
    def progress(self) -> str:
        waiting = (each["state"].get("waiting", {}) for each in self._containers)
        return next(
            (each.get("message") or each["reason"] for each in waiting if "reason" in each), "Pending"
        )

    @property
    def downfall(self) -> EvalfarmError | None:
        """Why the pod is of no use, now or ever."""
        disruption = self._condition("DisruptionTarget")
        if self.deleted or "deletionTimestamp" in self.pod["metadata"]:
            return SandboxLost(f"the sandbox's pod was deleted{_because(disruption)}")
        if self._status.get("reason") == "Evicted":
            # The kubelet marks a pod as a disruption's target only when the shortage is the node's.
            if disruption or not self._has_run or "ephemeral-storage" not in self._limits:
                return SandboxLost(f"the sandbox's pod was evicted{_because(self._status)}")
            return LimitExceeded(
                f"the sandbox passed its disk limit of {self._limits['ephemeral-storage']}; "
                "the farm's EVALFARM_SANDBOX_RESOURCES sets it"
            )
        for container in self._containers:
            if error := self._never_starts(container) or self._ended(container, disruption):
                return error
        if self._status.get("phase") in ("Failed", "Succeeded"):
            return SandboxLost(f"the sandbox's pod ended{_because(self._status)}")
        return None

    def check_limits(self, asked: dict[str, Any]) -> None:
        """Passing a limit fails an attempt, so it must be the limit that the farm set."""
        for name in ("memory", "ephemeral-storage"):
            wanted, given = asked.get(name), self._limits.get(name)
            if wanted and given and wanted != given and _amount(given) < _amount(wanted):
                raise SandboxRefused(
                    f"the cluster lowered the sandbox's {name} limit from {wanted} to {given}; "
                    "in EVALFARM_SANDBOX_RESOURCES, make each request equal to its limit"
                )

    def _never_starts(self, container: dict[str, Any]) -> EvalfarmError | None:
        waiting = container["state"].get("waiting", {})
        message = waiting.get("message", "")
        # Before Kubernetes 1.32 a back-off gives no cause. The failed pulls between back-offs do.
        may_pass = _BARE_BACK_OFF.fullmatch(message) or _PASSING.search(message)
        if waiting.get("reason") in _NO_IMAGE and not may_pass:
            return ImageMissing(
                f"the image {container['image']} cannot be pulled; check its name, "
                f"and the farm's pull secrets. Kubernetes says: {message}"
            )
        if waiting.get("reason") == "CreateContainerConfigError":
            return SandboxRefused(f"the sandbox's container cannot be made: {message}")
        return None

    def _ended(self, container: dict[str, Any], disruption: dict[str, str]) -> EvalfarmError | None:
        end = container["state"].get("terminated")
        if end is None or (container["name"] != SANDBOX and end["exitCode"] == 0):
            return None
        if container["name"] != SANDBOX:
            return SandboxLost(
                f"the guest could not be copied from the image {container['image']}{_because(end)}"
            )
        if end.get("reason") in _CANNOT_RUN:
            return ImageMissing(
                f"the image {container['image']} cannot be run; it needs /bin/sh{_because(end)}"
            )
        if end["exitCode"] == NO_SUCH_USER:
            return SandboxRefused(f"{end.get('message', '').strip()}; change the environment's `user`")
        if disruption:
            return SandboxLost(f"the sandbox's pod was ended{_because(disruption)}")
        if end.get("reason") == "OOMKilled" and "memory" in self._limits:
            return self._out_of_memory(self._limits["memory"])
        # The reason for an eviction can come after the container's end, but not after the pod's.
        if self._status.get("phase") in ("Failed", "Succeeded"):
            return SandboxLost(f"the sandbox's guest exited with {end['exitCode']}{_because(end)}")
        return None

    def _out_of_memory(self, limit: str) -> EvalfarmError:
        """Kubernetes says the same when the node runs out, which hits pods that are over their request."""
        if self._resources.get("requests", {}).get("memory", limit) == limit:
            return out_of_memory(limit)
        return SandboxLost(
            f"the sandbox passed its memory limit of {limit}, or its node ran out of memory; "
            "set the environment's `memory`, which reserves that much"
        )

    @property
    def _status(self) -> dict[str, Any]:
        return dict(self.pod.get("status", {}))

    @property
    def _containers(self) -> list[dict[str, Any]]:
        return [*self._status.get("initContainerStatuses", ()), *self._status.get("containerStatuses", ())]

    @property
    def _has_run(self) -> bool:
        return any("waiting" not in each["state"] for each in self._containers)

    @property
    def _limits(self) -> dict[str, str]:
        return self._resources.get("limits", {})

    @property
    def _resources(self) -> dict[str, dict[str, str]]:
        sandbox = next(each for each in self.pod["spec"]["containers"] if each["name"] == SANDBOX)
        return dict(sandbox.get("resources", {}))

    def _condition(self, kind: str) -> dict[str, str]:
        return next((each for each in self._status.get("conditions", ()) if each["type"] == kind), {})


def _amount(quantity: str | float) -> int:
    from kubernetes.utils.quantity import parse_quantity  # slow to import

    return int(parse_quantity(quantity))


def _because(source: dict[str, Any]) -> str:
    message = str(source.get("message", "")).strip()
    return f": {message[-500:]}" if message else ""
