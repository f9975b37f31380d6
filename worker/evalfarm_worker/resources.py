"""What all the tries of one worker share."""

from dataclasses import dataclass

from evalfarm.core.ledger.bells import Bells
from evalfarm.core.ledger.link import Link
from evalfarm.core.queues import Queue
from evalfarm.core.routes import Routes
from evalfarm.core.settings import Settings
from evalfarm.core.store import Store
from evalfarm_worker.bodies.forks import Forks
from evalfarm_worker.bundles import Bundles
from evalfarm_worker.sandboxes import Sandboxes


@dataclass(frozen=True)
class Resources:
    settings: Settings
    store: Store
    link: Link
    #: The audience that reaches this worker alone, and the bells that it rings.
    audience: str
    bells: Bells
    capture_queue: Queue
    routes: Routes
    sandboxes: Sandboxes
    bundles: Bundles
    forks: Forks
