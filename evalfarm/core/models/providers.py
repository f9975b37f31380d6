"""The providers: their variables, and what each can be sent."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from evalfarm.errors import UsageError


@dataclass(frozen=True)
class Provider:
    #: Its id in genai-prices.
    vendor: str
    #: The first that is set holds the key.
    key_variables: tuple[str, ...]
    url_variable: str
    default_url: str
    #: False for a decision model, which gives probabilities and writes no text.
    writes_text: bool = True
    #: A server of the user's own may need no key.
    self_hosted: bool = False
    #: The provider shrinks a picture whose shorter side is longer than this.
    max_short_side: int | None = None
    #: It answers with points from 0 to this on each axis, in place of pixels.
    grid: int | None = None
    #: The most characters of material in one request.
    max_characters: int = 200_000

    def key(self, environ: Mapping[str, str]) -> str | None:
        return next(filter(None, (environ.get(name, "").strip() for name in self.key_variables)), None)

    def url(self, environ: Mapping[str, str]) -> str:
        return environ.get(self.url_variable, "").strip() or self.default_url


#: In "Qwen-7B" the number is a size, not a version.
_POINTS_LIKE_GEMINI = re.compile(r"gemini|qwen-?[3-9](?!\d*b)", re.IGNORECASE)

_OPENAI = Provider(
    "openai",
    ("OPENAI_API_KEY",),
    "OPENAI_BASE_URL",
    "https://api.openai.com/v1",
    self_hosted=True,
    max_short_side=768,
)

PROVIDERS = {
    "anthropic": Provider(
        "anthropic", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "https://api.anthropic.com"
    ),
    "google": Provider(
        "google",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        grid=1000,
    ),
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "openai-responses": _OPENAI,
    "typesafe": Provider(
        "typesafe",
        ("TYPESAFE_API_KEY",),
        "TYPESAFE_BASE_URL",
        "https://api.typesafe.ai",
        writes_text=False,
        max_characters=60_000,
    ),
}


def provider_of(model: str) -> Provider:
    """Raises `UsageError` for a name that is not `provider:model` with a known provider."""
    prefix, _, name = model.partition(":")
    if not prefix or not name.strip():
        raise UsageError(
            f'"{model}" is not a model name; write provider:model, as in "anthropic:claude-sonnet-5-5"'
        )
    if prefix not in PROVIDERS:
        near = "".join(f'did you mean "{word}"? ' for word in difflib.get_close_matches(prefix, PROVIDERS, 1))
        raise UsageError(
            f'model "{model}" has an unknown provider; {near}evalfarm knows {", ".join(PROVIDERS)}. '
            'For any OpenAI-compatible server, write "openai-chat:NAME" and set OPENAI_BASE_URL'
        )
    return PROVIDERS[prefix]


def missing_key(model: str, environ: Mapping[str, str]) -> str | None:
    """Why the model cannot be asked with these variables, as a sentence with its remedy; else None."""
    try:
        provider = provider_of(model)
    except UsageError as error:
        return str(error)
    url = provider.url(environ)
    if not url.lower().startswith(("http://", "https://")):
        return (
            f'model "{model}" cannot be reached: {provider.url_variable} must start with http:// or https://'
        )
    key, variables = provider.key(environ), " or ".join(provider.key_variables)
    if key is None and not (provider.self_hosted and url.rstrip("/") != provider.default_url):
        return f'model "{model}" has no key; set {variables} where the farm runs'
    if key is not None and not (key.isascii() and key.isprintable()):
        return f'model "{model}" has a damaged key; {variables} must be one line of ASCII text'
    return None


def grid_of(model: str) -> int | None:
    """The scale of the model's points, or None for pixels. Some keep their own behind any gateway."""
    return PROVIDERS["google"].grid if _POINTS_LIKE_GEMINI.search(model) else provider_of(model).grid
