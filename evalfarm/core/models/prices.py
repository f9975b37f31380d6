"""What tokens cost, by the list that ships with genai-prices. Nothing is fetched."""

from dataclasses import replace

from evalfarm.core.models.providers import PROVIDERS
from evalfarm.usage import Usage


def price(model: str, usage: Usage) -> Usage:
    """`usage` with its cost, or with its tokens counted as unpriced if the model has no known price.

    `model` is "provider:model", "provider/model" or a bare name. Long requests can cost more per token,
    so price each request by itself where you can. The first call loads the list: make it in a thread.
    """
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    for vendor, name in _readings(model):
        try:
            cost = genai_prices.calc_price(tokens, name, provider_id=vendor).total_price
        except LookupError:
            continue
        return replace(usage, cost=float(cost), unpriced_tokens=0)
    return replace(usage, cost=0.0, unpriced_tokens=usage.tokens)


def _readings(model: str) -> list[tuple[str | None, str]]:
    """The vendors and names that `model` may stand for, the most specific first."""
    prefix, _, name = model.partition(":")
    if prefix in PROVIDERS:
        return [(PROVIDERS[prefix].vendor, name), *_readings(name)]
    vendor, slash, name = model.partition("/")
    return [(vendor, name)] if slash else [(None, model)]
