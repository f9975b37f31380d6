"""An agent as plain data: all that the plan, and so the worker, knows of it."""

from dataclasses import dataclass

from evalfarm.errors import UsageError


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens. Cached tokens cost as much as other input unless they have a price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        for name, dollars in vars(self).items():
            if dollars is not None or name in ("input", "output"):
                check_dollars(f"Price's {name}", dollars)


@dataclass(frozen=True)
class AgentSpec:
    name: str
    #: As `provider:name` where the provider is known, so that it can be priced.
    model: str | None = None
    secrets: tuple[str, ...] = ()
    version: str | None = None
    #: Prints the version, and fails if the program is missing.
    version_command: str | None = None
    #: Installs `$VERSION`, or the newest if that is empty, so that the program is in `$PREFIX/bin`.
    install_command: str | None = None
    #: A `*_BASE_URL` variable that the agent takes from the farm, so that a gateway's key goes there.
    base_url_variable: str | None = None
    reports_cost: bool = False
    price: Price | None = None


def check_dollars(what: str, dollars: object) -> None:
    if not isinstance(dollars, int | float) or not 0 <= dollars < float("inf"):
        raise UsageError(f"{what} must be a number of dollars, 0 or more, not {dollars!r}")
