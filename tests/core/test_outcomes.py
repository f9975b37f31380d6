import pytest

from evalfarm import errors as public
from evalfarm.core import errors, outcomes
from evalfarm.durations import to_seconds

MODELS_FAULT = {
    errors.CheckFailed,
    errors.TimedOut,
    errors.LimitExceeded,
    public.CaptureFailed,
    public.FileMissing,
}
KINDS = [kind for module in (errors, public) for kind in vars(module).values() if isinstance(kind, type)]


@pytest.mark.parametrize("kind", [*KINDS, ValueError, FileNotFoundError, TimeoutError])
def test_only_the_models_own_failures_count_as_fail(kind):
    ruling = outcomes.rule(kind("the check failed: timeout"))
    assert (ruling.outcome == "fail") == (kind in MODELS_FAULT)
    assert not (ruling.outcome == "fail" and ruling.tried_again)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind is not public.EvalfarmError])
def test_every_error_has_a_row_of_its_own(kind):
    assert outcomes.rule(kind()).cause != "internal"


@pytest.mark.parametrize(
    ("duration", "seconds"),
    [(2, 2), ("500ms", 0.5), ("90s", 90), ("15m", 900), ("1h30m", 5400), ("30d", 2592000)],
)
def test_durations_are_seconds_or_text(duration, seconds):
    assert to_seconds(duration) == seconds


@pytest.mark.parametrize("duration", ["soon", "", "5 minutes", -1, True, float("nan"), None])
def test_anything_else_is_not_a_duration(duration):
    with pytest.raises(public.UsageError, match="not a duration"):
        to_seconds(duration)
