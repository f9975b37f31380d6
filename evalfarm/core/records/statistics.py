"""Figures over a run's attempts. Every interval is at 95%."""

from evalfarm.core.records.attempt import CellKey
from evalfarm.core.values import Value
from evalfarm.usage import Usage

Interval = tuple[float, float]

#: Outcome to how many attempts had it; all four are always present.
Counts = dict[str, int]


class Rate(Value):
    counts: Counts
    #: pass / (pass + fail), and None where that is 0/0.
    pass_rate: float | None
    interval: Interval | None
    #: With errors counted as failures; None where there are no errors.
    pass_rate_with_errors: float | None = None
    #: Means, like `mean_seconds`, over the attempts that passed or failed.
    scores: dict[str, float] = {}
    #: The total, over every try.
    usage: Usage = Usage()
    mean_seconds: float | None = None


class CellRecord(CellKey, Rate):
    #: k, as text, to the estimate.
    pass_at_k: dict[str, float] = {}
    pass_hat_k: dict[str, float] = {}
    #: The bar that applied; None for a baseline arm, or by default in a run judged against another.
    min_pass_rate: float | None = None
    under_minimum: bool = False
    #: It belongs to the baseline arm of a comparison, so it cannot fail the run.
    is_baseline: bool = False
    #: A hash of each of its parts, such as `eval` and `agent`, to tell what was edited.
    fingerprint: dict[str, str] = {}


class PoolRecord(Rate):
    """One eval, agent and environment, over all its cases."""

    eval: str
    agent: str | None
    environment: str
    cases: int


class Comparison(Value):
    """`variant` minus `baseline`: two environments, or with `across="agent"` two agents."""

    eval: str
    across: str = "environment"
    baseline: str
    variant: str
    #: The agent, or environment, that both sides share.
    within: str | None = None
    #: How many cases the two sides were paired over; 0 for an eval without cases.
    cases: int = 0
    lift: float | None
    interval: Interval | None
    #: The interval excludes zero.
    different: bool
