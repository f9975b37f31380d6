"""When to ask a provider again. The SDKs' own retries are switched off, so this is the only layer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Retries:
    #: The limit on one request.
    request_seconds: float = 180
    #: The limit on a call, with all its requests and pauses.
    total_seconds: float = 600
    #: How often a provider that is down is asked.
    tries: int = 6
    #: A rate limit gets more, since it may last a minute and name no time.
    rate_limited_tries: int = 9
    first_pause_seconds: float = 0.5
    longest_pause_seconds: float = 30

    def pause(self, failures: int, retry_after: float | None, chance: float) -> float:
        """The wait after that many failures. `chance`, from 0 to 1, keeps attempts from asking in step."""
        backoff = min(self.first_pause_seconds * 2.0 ** min(failures - 1, 30), self.longest_pause_seconds)
        return max(retry_after or 0, backoff) + chance * backoff / 2
