"""Each provider's real client, through pydantic-ai. Only the SDK that a model needs is loaded."""

from collections.abc import Mapping

from httpx2 import AsyncClient
from pydantic_ai.models import Model

from evalfarm.core.models.providers import provider_of

#: Anthropic demands a limit. This one leaves room for thinking.
_ANTHROPIC_MAX_TOKENS = 16_000


def connect(model: str, environ: Mapping[str, str], http: AsyncClient) -> Model:
    """It blocks while the SDK loads. Parts that an SDK would load on first use are touched here."""
    provider = provider_of(model)
    prefix, _, name = model.partition(":")
    # Given no key or address, an SDK would look for one in this process's own variables.
    key, url = provider.key(environ) or "none", provider.url(environ)
    match provider.vendor:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=url, http_client=http)
            _ = anthropic.client.beta.messages
            return AnthropicModel(name, provider=anthropic, settings={"max_tokens": _ANTHROPIC_MAX_TOKENS})
        case "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url, http_client=http))
        case "typesafe":
            from pydantic_ai.models.typesafe import TypeSafeModel
            from pydantic_ai.providers.typesafe import TypeSafeProvider

            return TypeSafeModel(name, provider=TypeSafeProvider(api_key=key, base_url=url, http_client=http))
        case _:
            from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
            from pydantic_ai.profiles.openai import OpenAIModelProfile
            from pydantic_ai.providers.openai import OpenAIProvider

            openai = OpenAIProvider(api_key=key, base_url=url, http_client=http)
            _ = openai.client.chat.completions, openai.client.responses
            if prefix != "openai-chat":
                return OpenAIResponsesModel(name, provider=openai)
            # Many chat templates allow one system message, and only at the start.
            plain = OpenAIModelProfile(openai_chat_supports_multiple_system_messages=False)
            return OpenAIChatModel(name, provider=openai, profile=plain)
