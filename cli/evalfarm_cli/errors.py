"""What stops a command."""

from evalfarm.errors import EvalfarmError, UsageError


class FarmUnusable(EvalfarmError):
    """The farm could not be started, reached or used."""


class FarmAway(FarmUnusable):
    """The farm did not answer, for a reason that may pass."""


class Missing(UsageError):
    """The farm has no such thing."""
