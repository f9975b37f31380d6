"""Which farm a command talks to."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from evalfarm.errors import UsageError


@dataclass(frozen=True)
class Address:
    url: str
    token: str | None = field(default=None, repr=False)
    #: The socket of a private farm.
    socket: str | None = None

    @property
    def proxy(self) -> str | None:
        """The proxy that the usual variables name, which is never the way to this machine."""
        parts = urlsplit(self.url)
        if parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
            return None
        return getproxies().get(parts.scheme)


def remote(server: str, token: str | None) -> Address:
    """Reads `--server` and `--token`."""
    url, token = server.strip().rstrip("/"), (token or "").strip() or None
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or any(mark in url for mark in "@?# "):
        raise UsageError(
            "--server (EVALFARM_SERVER) takes a farm's address, such as http://127.0.0.1:8750; "
            "its token goes in EVALFARM_TOKEN"
        )
    if token and not (token.isascii() and token.isprintable()):
        raise UsageError("the token has a character that no token can have; copy it again")
    return Address(url, token)
