"""Settings for the farm as a whole: Redis, the store, the API and the workers."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt

from evalfarm.core.values import Seconds, Timeout, Value


def _names(value: object) -> object:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = (item.rpartition("=") for item in value.split(",") if item.strip())
    return {name.strip(): number for name, _, number in pairs}


def _token(value: object) -> object:
    """A file or a Secret often ends in a newline. A blank token would match a request that has none."""
    return value.strip() or None if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_names)]
Token = Annotated[str | None, BeforeValidator(_token)]


class FarmSettings(Value):
    #: Names this farm's Redis keys and labels its pods, so that farms can share a Redis and a cluster.
    farm_id: str = Field(default="evalfarm", pattern=r"^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$")
    #: Set for the farm that one command starts for itself; never read from a variable.
    private: bool = False

    redis_url: str = Field(default="redis://127.0.0.1:6379", repr=False)
    #: A folder, or `s3://bucket/prefix` with credentials from the usual `AWS_*` sources.
    store: str = ".evalfarm"
    s3_endpoint: str | None = None
    #: How long Redis, the store or a route may be away before a try gives up on it.
    patience: Timeout = 120
    #: How long a silent worker keeps its attempts, and a silent capture node its shots.
    lease: Timeout = 20
    #: How long a finished run's log lines stay in Redis, for clients that lost their stream.
    event_linger: Timeout = 120

    host: str = "127.0.0.1"
    port: int = Field(default=8750, ge=0, le=65535)
    #: A Unix socket to serve the API on, in place of `host` and `port`.
    socket: str | None = None
    token: Token = Field(default=None, repr=False)
    read_token: Token = Field(default=None, repr=False)
    read_only: bool = False
    ui: bool = True
    #: Serves `/metrics`, `/healthz` and `/readyz` on `host`. Off unless set.
    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    #: `name=count,...`: how many attempts of each agent may run at once, across the farm.
    agent_limits: Annotated[dict[str, PositiveInt], BeforeValidator(_pairs)] = {}

    #: How many attempts one worker runs at once.
    slots: PositiveInt = 8
    #: The variables that evals may name as secrets. A private farm allows any but its own.
    secrets: Names = []
    #: How much memory one eval body may allocate.
    body_memory_mib: PositiveInt = 2048
    #: After SIGTERM, how long a service goes on with its work before it hands the rest back.
    drain: Seconds = 20
