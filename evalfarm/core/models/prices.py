"""What tokens cost, by the list that ships with genai-prices. Nothing is fetched."""

import re
from dataclasses import replace
from typing import Any

from evalfarm.core.models.providers import PROVIDERS
from evalfarm.usage import Usage

#: Only their makers sell these, so a gateway costs about the same. Any other model may be self-hosted.
_CLOSED_WEIGHTS = re.compile(r"(.*/)?(claude|gemini|grok|chatgpt|codex|gpt-(?!oss)|o\d)")


def price(model: str, usage: Usage, url: str | None = None) -> Usage:
    """`usage` with its cost, or with its tokens counted as unpriced if the model has no known price.

    `model` is "provider:model", "provider/model" or a bare name, and `url` is its server's, if that is
    known. Long requests can cost more per token, so price each request by itself where you can. The first
    call loads the list: make it in a thread.
    """
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens),
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    for name, seller in _readings(model, url):
        try:
            cost = genai_prices.calc_price(tokens, name, **seller).total_price
        except LookupError:
            continue
        return replace(usage, cost=float(cost), unpriced_tokens=0)
    return replace(usage, cost=0.0, unpriced_tokens=usage.tokens)


def _readings(model: str, url: str | None = None) -> list[tuple[str, dict[str, Any]]]:
    """The names and sellers that `model` may stand for, the most specific first."""
    prefix, _, name = model.partition(":")
    if provider := PROVIDERS.get(prefix):
        at_the_address = [(name, {"provider_api_url": url})] if url else []
        if provider.self_hosted and not _CLOSED_WEIGHTS.match(name):
            return at_the_address
        return [*at_the_address, (name, {"provider_id": provider.vendor}), *_readings(name)]
    vendor, slash, name = model.partition("/")
    return [(name, {"provider_id": vendor})] if slash else [(model, {})]
