"""What a sandbox holds before the agent starts."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Self

from evalfarm.durations import Duration
from evalfarm.errors import UsageError
from evalfarm.origin import Origin, caller


@dataclass(frozen=True)
class Environment:
    """A sandbox's image, files and setup.

    Args:
        name: Names the environment in results.
        image: A container image with `/bin/sh`. The default is the farm's.
        workspace: A folder of the project, copied to `/workspace`.
        files: Further files, as path to text or bytes. Relative paths start at `/workspace`.
        setup: Commands to run first, in order. One that ends in `&` keeps running.
        setup_timeout: The limit on all of `setup`.
        env: Variables for every command.
        secrets: Names of variables whose values the farm supplies, and blanks in all output.
        user: The user that commands run as. The default is the image's.
        cpu: A CPU limit, such as `2` or `"500m"`.
        memory: A memory limit, such as `"2Gi"`.
        network: `"none"` cuts the sandbox off.
    """

    name: str
    _: KW_ONLY
    image: str | None = None
    workspace: str | None = None
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    setup: Sequence[str] = ()
    setup_timeout: Duration = "10m"
    env: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = ()
    user: str | int | None = None
    cpu: float | str | None = None
    memory: str | None = None
    network: Literal["internet", "none"] = "internet"
    origin: Origin = field(default_factory=caller, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        _refuse_bare_text({"setup": self.setup, "secrets": self.secrets})

    def extend(self, name: str, **changes: Any) -> Self:
        """A copy that merges `files` and `env`, appends `setup` and `secrets`, and replaces the rest."""
        _refuse_bare_text(changes)
        for key in ("files", "env"):
            changes[key] = {**getattr(self, key), **changes.get(key, {})}
        for key in ("setup", "secrets"):
            changes[key] = [*getattr(self, key), *changes.get(key, ())]
        return dataclasses.replace(self, name=name, **changes)


def _refuse_bare_text(values: Mapping[str, object]) -> None:
    for key in ("setup", "secrets"):
        if isinstance(values.get(key), str):
            raise UsageError(f"{key} takes a list; write {key}=[{values[key]!r}]")
