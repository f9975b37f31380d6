"""`evalfarm serve`: every service in one process."""

import asyncio
import contextlib
import os
from collections.abc import Iterator, Mapping

from evalfarm.core.settings import Settings
from evalfarm.core.store import Store, open_store
from evalfarm.core.store.folder import FolderStore
from evalfarm.errors import UsageError
from evalfarm_cli.hosting import host
from evalfarm_cli.private.farm import ALL_SERVICES
from evalfarm_cli.private.quarters import quarters
from evalfarm_cli.private.sandboxes import require_local_sandboxes
from evalfarm_cli.project.root import HISTORY_FOLDER, find_root
from evalfarm_scheduler.locks import RunLocks


def serve_all(flags: Mapping[str, object]) -> None:
    given = Settings.read(os.environ, **flags)
    services = ["scheduler"] if given.read_only else ALL_SERVICES
    if given.sandbox == "local" and not given.read_only:
        require_local_sandboxes()
    store = given.store if "store" in given.model_fields_set else str(find_root() / HISTORY_FOLDER)
    shared_redis = given.redis_url if "redis_url" in given.model_fields_set else None
    with quarters(shared_redis) as place:
        settings = Settings.read(os.environ, **flags, store=store, redis_url=place.redis_url)
        with contextlib.nullcontext() if shared_redis or given.read_only else _alone(open_store(settings)):
            host(settings, services, lambda: print(_welcome(settings)))


@contextlib.contextmanager
def _alone(store: Store) -> Iterator[None]:
    """Two farms on one store, each with its own Redis, would both take up every run."""
    if not isinstance(store, FolderStore):
        yield
        return
    asyncio.run(store.prepare())
    with contextlib.closing(RunLocks(store.locks)) as locks:
        if not locks.take("serve"):
            raise UsageError(
                f"another `evalfarm serve` keeps its history in {store.root}; "
                "use that farm, or add --read-only, or name another folder in EVALFARM_STORE"
            )
        yield


def _welcome(settings: Settings) -> str:
    name = f"[{settings.host}]" if ":" in settings.host else settings.host
    url = f"http://{name}:{settings.port}"
    token = ", with its token in EVALFARM_TOKEN" if settings.token else ""
    return (
        f"The farm is ready at {url}, and keeps its history in {settings.store}\n"
        f"To use it: evalfarm run --server {url}{token}. Press Ctrl-C to stop."
    )
