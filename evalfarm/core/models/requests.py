"""The requests behind one answer: each is repeated through faults that may pass, and is accounted for."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from evalfarm.core.models.retries import Retries
from evalfarm.durations import describe
from evalfarm.errors import EvalfarmError

_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelRequestTimeout,
    exceptions.ModelEmptyResponseError,
)


class OutOfRetries(EvalfarmError):
    """Its cause is the provider's last error."""


class Requests(WrapperModel):
    def __init__(self, model: Model, retries: Retries, on_response: Callable[[ModelResponse], None]) -> None:
        super().__init__(model)
        self._retries = retries
        self._on_response = on_response
        self._deadline = time.monotonic() + retries.total_seconds

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        settings: ModelSettings = {**(model_settings or {}), "max_retries": 0}
        failures = 0
        while True:
            try:
                response = await self._in_time(super().request(messages, settings, model_request_parameters))
            except _PASSING as error:
                failures += 1
                await asyncio.sleep(self._pause(failures, error))
            else:
                self._on_response(response)
                return response

    async def _in_time(self, request: Awaitable[ModelResponse]) -> ModelResponse:
        seconds = min(self._retries.request_seconds, self._deadline - time.monotonic())
        try:
            async with asyncio.timeout(seconds):
                return await request
        except TimeoutError:
            raise exceptions.ModelRequestTimeout(self.model_name, round(seconds, 1)) from None

    def _pause(self, failures: int, error: exceptions.ModelAPIError) -> float:
        limited = isinstance(error, exceptions.ModelRateLimitError)
        pause = self._retries.pause(failures, error.retry_after, random.random())
        out_of_time = time.monotonic() + pause > self._deadline
        if out_of_time and error.retry_after:
            raise OutOfRetries(
                f"asked for a wait of {describe(error.retry_after)}, which is too long"
            ) from error
        if out_of_time or failures >= (self._retries.rate_limited_tries if limited else self._retries.tries):
            state = "rate-limited" if limited else "down"
            raise OutOfRetries(f"was still {state} after {failures} requests") from error
        return pause
