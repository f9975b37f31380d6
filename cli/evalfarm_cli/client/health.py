"""The first request of every command: whether this farm can be used, and if not what to do."""

import aiohttp

import evalfarm
from evalfarm.core.api import PROTOCOL, Health
from evalfarm.core.values import Value
from evalfarm_cli.client.transport import Transport
from evalfarm_cli.errors import FarmAway, FarmUnusable, Missing

_TIMEOUT = aiohttp.ClientTimeout(total=30, sock_connect=10)


class _Greeting(Value):
    """The part of `Health` that every version has."""

    protocol: int
    version: str = "unknown"


async def check_health(transport: Transport, *, changes: bool) -> Health:
    url = transport.address.url
    try:
        async with transport.open("GET", "health", timeout=_TIMEOUT) as response:
            body = await response.read()
    except Missing:
        raise transport.stranger("it has no /api/health") from None
    except FarmAway as error:
        if transport.address.socket:
            raise
        raise FarmUnusable(
            f"nothing is listening at {url} ({error.__cause__ or error}). "
            "Check --server or EVALFARM_SERVER, or start a farm there with `evalfarm serve`"
        ) from error
    farm = transport.parse(_Greeting, body)
    if farm.protocol != PROTOCOL:
        older = "the farm" if farm.protocol < PROTOCOL else "evalfarm on this machine"
        raise FarmUnusable(
            f"protocol versions differ: the farm at {url} speaks protocol {farm.protocol} "
            f"(evalfarm {farm.version}) and this client speaks protocol {PROTOCOL} "
            f"(evalfarm {evalfarm.__version__}). Upgrade {older}"
        )
    health = transport.parse(Health, body)
    if changes and not health.can_write:
        raise FarmUnusable(
            f"the farm at {url} is read-only. Use another farm, or restart this one without --read-only"
            if health.read_only
            else f"the farm at {url} is read-only for this token. Set EVALFARM_TOKEN to the farm's full token"
        )
    return health
