"""What can end a try. `outcomes.py` says what each means for the attempt."""

from evalfarm.errors import EvalfarmError


class CheckFailed(EvalfarmError):
    """A check or an `assert` failed."""


class TimedOut(EvalfarmError):
    """The attempt's `timeout` ran out."""


class LimitExceeded(EvalfarmError):
    """The sandbox passed its own memory or disk limit after setup."""


class WorkerLost(EvalfarmError):
    """The worker stopped renewing its lease, or could not do its own part."""


class HandedBack(BaseException):
    """The try is over with no result of its own: its worker is stopping, or its lease is gone.

    Like a task's cancellation, it passes through the handlers that turn errors into outcomes.
    """


class SandboxLost(EvalfarmError):
    """The sandbox was deleted or evicted, or never came up for a reason that may pass."""


class RouteDown(EvalfarmError):
    """The guest could not be reached, past the route's retries."""


class StoreDown(EvalfarmError):
    """The store could not be used, past its retries."""


class LedgerDown(EvalfarmError):
    """Redis could not be used, past its retries."""


class ProviderOverloaded(EvalfarmError):
    """The agent's model provider was overloaded, rate-limited or unreachable."""


class JourneyInterrupted(EvalfarmError):
    """The farm broke a journey that had already sent input, so the app can no longer be trusted."""


class CaptureVoid(EvalfarmError):
    """A capture node, its browser or its route broke. The shot says nothing about the app."""


class BrowserMissing(EvalfarmError):
    """A capture node has no browser that starts."""


class ModelFailed(EvalfarmError):
    """A judge, journey or question model failed past its retries, or refused the request."""


class KeyRejected(EvalfarmError):
    """A provider rejected its key."""


class SecretMissing(EvalfarmError):
    """The farm has no value for a secret or a model's key."""


class ImageMissing(EvalfarmError):
    """The sandbox's image cannot be pulled or run."""


class SandboxRefused(EvalfarmError):
    """The sandbox can never start as it is specified, on this farm."""


class SetupFailed(EvalfarmError):
    """A setup step, or the agent's installation, failed or ran out of time."""


class GuestMisbehaved(EvalfarmError):
    """The guest sent a malformed or oversized frame."""


class EvalCrashed(EvalfarmError):
    """The eval's own code raised, exited or broke a rule of the eval API."""


class Cancelled(EvalfarmError):
    """The run was cancelled, or its budget was spent."""
