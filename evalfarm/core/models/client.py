"""Asking a model through pydantic-ai. Slow to import: `open_model` does that off the event loop."""

from collections.abc import Mapping, Sequence

import pydantic_ai
from httpx2 import AsyncClient, Timeout
from pydantic_ai import Agent, BinaryContent, NativeOutput, exceptions
from pydantic_ai.messages import ModelResponse
from pydantic_ai.output import OutputSpec

from evalfarm.core.errors import ModelFailed
from evalfarm.core.models.model import Part, Reply, Spend
from evalfarm.core.models.prices import price
from evalfarm.core.models.providers import provider_of
from evalfarm.core.models.requests import OutOfRetries, Requests
from evalfarm.core.models.retries import Retries
from evalfarm.core.models.sdks import connect
from evalfarm.usage import Usage

# The banner would land in the run's output, and with it comes a check for updates over the network.
pydantic_ai.BANNER_ENABLED = False

_CONNECT_SECONDS = 10
#: How often a model is told what was wrong with its answer, and asked again.
_CORRECTIONS = 2
_MAX_ERROR_CHARACTERS = 600
#: Shorter keys are placeholders for servers that need none, and would match ordinary words.
_SHORTEST_KEY = 8


class Client:
    """A `Model`. Making one blocks while its SDK and the price list load."""

    def __init__(self, name: str, environ: Mapping[str, str], spend: Spend, retries: Retries) -> None:
        self.name = name
        self.provider = provider_of(name)
        self.usage = price(name, Usage())
        self._key = self.provider.key(environ) or ""
        self._url = self.provider.url(environ)
        self._spend = spend
        self._retries = retries
        self._http = AsyncClient(timeout=Timeout(retries.request_seconds, connect=_CONNECT_SECONDS))
        self._model = connect(name, environ, self._http)

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(self, instructions: str, parts: Sequence[Part], reply: type[Reply]) -> Reply:
        output: OutputSpec[Reply] = reply
        if self.name.startswith("openai-chat:"):
            # Many compatible servers have no tool calls. Those that ignore a schema still get it as text.
            output = NativeOutput(reply, template="Answer with only a JSON object of this schema:\n{schema}")
        requests = Requests(self._model, self._retries, self._record)
        agent = Agent(requests, output_type=output, instructions=instructions, retries=_CORRECTIONS)
        content = [
            part if isinstance(part, str) else BinaryContent(part.data, media_type=part.media_type)
            for part in parts
        ]
        try:
            return (await agent.run(content)).output
        except OutOfRetries as error:
            raise self._failure(str(error), error.__cause__) from None
        except exceptions.ModelAuthenticationError as error:
            variables = " or ".join(self.provider.key_variables)
            raise self._failure(f"rejected its key; check {variables}", error) from None
        except (exceptions.ModelAPIError, exceptions.UserError) as error:
            raise self._failure("refused the request", error) from None
        except exceptions.AgentRunError as error:
            raise self._failure("gave no usable answer", error.__cause__ or error) from None
        except (TypeError, AttributeError) as error:  # Anthropic's SDK takes any JSON for an answer
            remedy = f"check {self.provider.url_variable}"
            raise self._failure(f"gave an answer that its client cannot read; {remedy}", error) from None

    def _record(self, response: ModelResponse) -> None:
        used = response.usage
        tokens = Usage(used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)
        usage = price(self.name, tokens, self._url)
        self.usage += usage
        self._spend(usage)

    def _failure(self, what: str, error: BaseException | None) -> ModelFailed:
        said = " ".join(str(error).split())
        if len(self._key) >= _SHORTEST_KEY:
            said = said.replace(self._key, "[redacted]")
        return ModelFailed(f'model "{self.name}" {what}: {said[:_MAX_ERROR_CHARACTERS]}')
