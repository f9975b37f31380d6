"""What it means for an attempt when the agent's provider refuses a request."""

import asyncio
from typing import NoReturn

from evalfarm.agents.report import Refusal
from evalfarm.core.errors import KeyRejected, ModelFailed, ProviderOverloaded
from evalfarm.core.tasks import wait_for
from evalfarm.errors import EvalfarmError
from evalfarm_worker.current_try import Try

#: In units of the farm's `patience`. It has to cover the long answer that may follow a retry.
_PATIENCE_WITH_PROVIDERS = 5
#: Anthropic answers these with 400, like a conversation that is too long.
_EMPTY_ACCOUNT = ("credit balance is too low", "api usage limits")


def fault_of(refusal: Refusal, agent: str, *, has_worked: bool) -> EvalfarmError | None:
    """The error for a refusal that ended a turn; None if it is the agent's own doing."""
    status, message = refusal.status, refusal.message
    if status is None:
        return ProviderOverloaded(
            f"{agent} got no answer from its provider; if it has a gateway, check that a sandbox can "
            f"reach that, which rules out the farm's localhost: {message}"
        )
    if status == 400 and any(words in message.lower() for words in _EMPTY_ACCOUNT):
        return KeyRejected(f"the account of {agent} is empty, or at its spending limit: {message}")
    if status in (401, 402, 403):
        return KeyRejected(
            f"the provider rejected the key of {agent} ({status}); check the secret: {message}"
        )
    if status in (408, 429) or status >= 500:
        return ProviderOverloaded(f"the provider of {agent} is overloaded ({status}): {message}")
    # Later on, a bad request is most likely a conversation that the agent let grow too long.
    if status == 404 or not has_worked:
        return ModelFailed(
            f"the provider refused {agent} ({status}); check its model and base_url: {message}"
        )
    return None


class Refusals:
    """Follows a running agent's own retries, so that a provider's outage cannot use up the attempt's time."""

    def __init__(self, this: Try, agent: str) -> None:
        self.last: Refusal | None = None
        self._this = this
        self._agent = agent
        self._refused = asyncio.Event()
        self._answered = asyncio.Event()

    def update(self, refusal: Refusal | None) -> None:
        self.last = refusal
        retrying = refusal and isinstance(self._fault(), ProviderOverloaded)
        (self._refused if retrying else self._answered).set()
        (self._answered if retrying else self._refused).clear()
        # Some agents retry this for minutes.
        if refusal and refusal.status == 401 and (fault := self._fault()):
            raise fault

    async def watch(self) -> NoReturn:
        limit = self._this.settings.patience * _PATIENCE_WITH_PROVIDERS
        while True:
            await self._refused.wait()
            with self._this.clock.paused():
                if not await wait_for(self._answered, limit) and (fault := self._fault()):
                    raise fault

    def _fault(self) -> EvalfarmError | None:
        return fault_of(self.last, self._agent, has_worked=True) if self.last else None
