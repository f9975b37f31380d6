"""The outcome table: whether what ended a try is the model's failure or the farm's fault."""

from dataclasses import dataclass
from typing import Literal

from evalfarm import errors as public
from evalfarm.core import errors

Outcome = Literal["pass", "fail", "error", "cancelled"]

#: What the attempts that will meet the same error have in common.
Scope = Literal["eval", "environment", "image", "agent"]

MAX_TRIES = 3
MAX_SHOTS = 3
MAX_ERRORS_IN_A_ROW = 10


@dataclass(frozen=True)
class Ruling:
    cause: str
    outcome: Outcome
    tried_again: bool = False
    scope: Scope = "eval"


_TABLE: dict[type[BaseException], Ruling] = {
    errors.CheckFailed: Ruling("check", "fail"),
    public.FileMissing: Ruling("file_missing", "fail"),
    public.CaptureFailed: Ruling("capture_failed", "fail"),
    errors.TimedOut: Ruling("timeout", "fail"),
    errors.LimitExceeded: Ruling("limit", "fail"),
    errors.WorkerLost: Ruling("worker_lost", "error", tried_again=True),
    errors.HandedBack: Ruling("handed_back", "error", tried_again=True),
    errors.SandboxLost: Ruling("sandbox_lost", "error", tried_again=True),
    errors.RouteDown: Ruling("route_down", "error", tried_again=True),
    errors.StoreDown: Ruling("store_down", "error", tried_again=True),
    errors.LedgerDown: Ruling("redis_down", "error", tried_again=True),
    errors.ProviderOverloaded: Ruling("provider_overloaded", "error", tried_again=True, scope="agent"),
    errors.JourneyInterrupted: Ruling("journey_interrupted", "error", tried_again=True),
    errors.CaptureVoid: Ruling("capture_void", "error"),
    errors.BrowserMissing: Ruling("browser_missing", "error"),
    public.BrowserDisabled: Ruling("browser_disabled", "error"),
    errors.ModelFailed: Ruling("model_failed", "error"),
    errors.KeyRejected: Ruling("key_rejected", "error", scope="agent"),
    errors.SecretMissing: Ruling("secret_missing", "error"),
    errors.ImageMissing: Ruling("image_missing", "error", scope="image"),
    errors.SandboxRefused: Ruling("sandbox_refused", "error", scope="environment"),
    errors.SetupFailed: Ruling("setup_failed", "error", scope="environment"),
    errors.GuestMisbehaved: Ruling("guest_misbehaved", "error"),
    errors.EvalCrashed: Ruling("eval_crashed", "error"),
    public.UsageError: Ruling("usage", "error"),
    errors.Cancelled: Ruling("cancelled", "cancelled"),
    # Nothing unforeseen may count for or against a model.
    BaseException: Ruling("internal", "error"),
}

RULINGS = tuple(_TABLE.values())

_BY_CAUSE = {ruling.cause: kind for kind, ruling in _TABLE.items()}


def rule(error: BaseException) -> Ruling:
    """The table's row for an error, by its nearest listed type."""
    return next(_TABLE[kind] for kind in type(error).__mro__ if kind in _TABLE)


def ruling_for(cause: str) -> Ruling:
    """The table's row for the `cause` of a record. One that only a newer service knows is unforeseen."""
    return _TABLE[_BY_CAUSE.get(cause, BaseException)]


def revive(cause: str, reason: str) -> Exception:
    """The error behind a cause that crossed from another process."""
    kind = _BY_CAUSE.get(cause, BaseException)
    return kind(reason) if issubclass(kind, Exception) else RuntimeError(reason)
