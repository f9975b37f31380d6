"""Tokens and money spent on models."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    #: Every token sent, cached or not.
    input_tokens: int = 0
    output_tokens: int = 0
    #: The part of `input_tokens` read from the provider's cache.
    cache_read_tokens: int = 0
    #: The part of `input_tokens` written to the provider's cache.
    cache_write_tokens: int = 0
    #: Dollars. It leaves out `unpriced_tokens`.
    cost: float = 0.0
    #: Tokens of models with no known price.
    unpriced_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in vars(self).items()})
