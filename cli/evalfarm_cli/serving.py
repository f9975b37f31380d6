"""`evalfarm serve`: every service in one process."""

import os
from collections.abc import Mapping

from evalfarm.core.settings import Settings
from evalfarm_cli.hosting import host
from evalfarm_cli.private.farm import ALL_SERVICES
from evalfarm_cli.private.quarters import quarters
from evalfarm_cli.private.sandboxes import require_local_sandboxes
from evalfarm_cli.project.root import HISTORY_FOLDER, find_root


def serve_all(flags: Mapping[str, object]) -> None:
    given = Settings.read(os.environ, **flags)
    services = ["scheduler"] if given.read_only else ALL_SERVICES
    if given.sandbox == "local" and not given.read_only:
        require_local_sandboxes()
    store = given.store if "store" in given.model_fields_set else str(find_root() / HISTORY_FOLDER)
    with quarters(given.redis_url if "redis_url" in given.model_fields_set else None) as place:
        settings = Settings.read(os.environ, **flags, store=store, redis_url=place.redis_url)
        host(settings, services, lambda: print(_welcome(settings)))


def _welcome(settings: Settings) -> str:
    name = f"[{settings.host}]" if ":" in settings.host else settings.host
    url = f"http://{name}:{settings.port}"
    token = ", with its token in EVALFARM_TOKEN" if settings.token else ""
    return (
        f"The farm is ready at {url}, and keeps its history in {settings.store}\n"
        f"To use it: evalfarm run --server {url}{token}. Press Ctrl-C to stop."
    )
