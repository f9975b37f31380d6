"""A farm's own settings: the `EVALFARM_*` variables, read once. They never come from a project."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, ValidationError

from evalfarm.core.settings.browsers import BrowserSettings
from evalfarm.core.settings.farm import FarmSettings
from evalfarm.core.settings.sandboxes import SandboxSettings
from evalfarm.core.values import complaint
from evalfarm.errors import UsageError

PREFIX = "EVALFARM_"


class Settings(FarmSettings, SandboxSettings, BrowserSettings):
    """Each field is the variable `EVALFARM_<FIELD>`."""

    #: The variables that the settings came from. Secrets and model keys are looked up here.
    environ: dict[str, str] = Field(default={}, repr=False)

    @classmethod
    def read(cls, environ: Mapping[str, str], **overrides: object) -> Self:
        """Reads the variables; `overrides` are command-line flags. An empty variable counts as unset."""
        given = {
            name.removeprefix(PREFIX).lower(): value
            for name, value in environ.items()
            if name.startswith(PREFIX) and value
        }
        try:
            return cls.model_validate({**given, "private": False, **overrides, "environ": dict(environ)})
        except ValidationError as error:
            problems = (
                f"{PREFIX}{str(problem['loc'][0]).upper()}: {complaint(problem)}"
                for problem in error.errors()
            )
            raise UsageError("; ".join(problems)) from None
