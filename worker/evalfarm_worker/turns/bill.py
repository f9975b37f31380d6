"""What one turn has cost so far."""

from collections.abc import Mapping
from dataclasses import replace

from evalfarm.agents.report import Charge
from evalfarm.agents.spec import AgentSpec, Price
from evalfarm.core.models import price
from evalfarm.usage import Usage


class Bill:
    def __init__(self, spec: AgentSpec) -> None:
        self.total = Usage()
        self._spec = spec
        self._items: dict[str, Usage] = {}

    def amend(self, charges: Mapping[str, Charge | None]) -> Usage:
        """Adds, replaces or withdraws charges, and gives the change in the total. It may load the prices."""
        change = Usage()
        for request, charge in charges.items():
            before = self._items.get(request, Usage())
            self._items[request] = priced(charge, self._spec) if charge else Usage()
            change += self._items[request] + Usage(**{name: -value for name, value in vars(before).items()})
        self.total += change
        return change


def priced(charge: Charge, spec: AgentSpec) -> Usage:
    """By the eval's own price, else the program's figure, else the price list."""
    usage = replace(charge.usage, cost=0.0, unpriced_tokens=0)
    if spec.price:
        return replace(usage, cost=_cost_at(spec.price, usage))
    if charge.cost is not None:
        return replace(usage, cost=charge.cost)
    for model in filter(None, (charge.model, spec.model)):
        if not (listed := price(model, usage)).unpriced_tokens:
            return replace(usage, cost=_cost_at(_base_price(model), usage)) if charge.summed else listed
    return replace(usage, unpriced_tokens=usage.tokens)


def _cost_at(rates: Price, usage: Usage) -> float:
    fresh = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
    return (
        fresh * rates.input
        + usage.cache_read_tokens * (rates.input if rates.cache_read is None else rates.cache_read)
        + usage.cache_write_tokens * (rates.input if rates.cache_write is None else rates.cache_write)
        + usage.output_tokens * rates.output
    ) / 1_000_000


def _base_price(model: str) -> Price:
    """A listed model's price for short prompts."""
    samples = (
        Usage(input_tokens=1),
        Usage(output_tokens=1),
        Usage(input_tokens=1, cache_read_tokens=1),
        Usage(input_tokens=1, cache_write_tokens=1),
    )
    return Price(*(price(model, sample).cost * 1_000_000 for sample in samples))
