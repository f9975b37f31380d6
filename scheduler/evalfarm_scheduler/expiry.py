"""Which runs and bundles `prune` removes."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from evalfarm.core import layout
from evalfarm.core.api import Pruning
from evalfarm.core.records.run import RunOrder, RunSummary
from evalfarm.core.store import Stored
from evalfarm.core.values import Value
from evalfarm_scheduler.references import references

#: A client uploads a bundle, and the farm writes a plan, some time before anything refers to them.
GRACE_SECONDS = 3600


class PlanHead(Value):
    """All that is needed of a plan."""

    project: str
    bundle: str


@dataclass(frozen=True)
class Holdings:
    """What is in the store. Runs are keyed by id."""

    folders: Mapping[str, Sequence[Stored]]
    orders: Sequence[RunOrder]
    #: Each run's summary object, readable or not.
    listed: Mapping[str, Stored]
    #: Newest first.
    summaries: Sequence[RunSummary]
    #: Of the runs that have no readable summary.
    plans: Mapping[str, PlanHead]
    #: The hashes of pushed projects' bundles.
    pushed: Set[str]
    bundles: Sequence[Stored]


@dataclass
class Expiry:
    runs: list[str] = field(default_factory=list)
    bundles: list[Stored] = field(default_factory=list)
    #: Folders that belong to no run any more.
    leftovers: list[str] = field(default_factory=list)
    #: Runs that stay, and may hold stray files.
    to_sweep: list[str] = field(default_factory=list)
    spared: dict[str, str] = field(default_factory=dict)


def expire(holdings: Holdings, request: Pruning, now: float) -> Expiry:
    expiry = Expiry()
    cutoff = now - request.older_than
    going = {order.id for order in holdings.orders}
    needed = _needed(holdings)
    ended = {run.id: (run.finished_at or run.created_at).timestamp() for run in holdings.summaries}
    for run in holdings.summaries:
        if request.project not in (None, run.project):
            continue
        if ended[run.id] <= cutoff and run.id not in needed:
            expiry.runs.append(run.id)
            continue
        if ended[run.id] <= cutoff:
            expiry.spared[run.id] = needed[run.id]
        if run.id not in going:
            expiry.to_sweep.append(run.id)
    for order in holdings.orders:
        if request.project in (None, order.project) and order.created_at.timestamp() <= cutoff:
            expiry.spared[order.id] = needed[order.id]
    # What a crash left, in the middle of a submission or of an earlier prune.
    for orphan in sorted(holdings.folders.keys() - holdings.listed.keys() - needed.keys()):
        written = max(file.modified for file in holdings.folders[orphan])
        if orphan not in holdings.plans:
            expiry.leftovers.append(orphan)
        elif request.project in (None, holdings.plans[orphan].project) and written <= min(
            cutoff, now - GRACE_SECONDS
        ):
            expiry.runs.append(orphan)
    expiry.bundles = _unused_bundles(holdings, set(expiry.runs), ended, now)
    return expiry


def _needed(holdings: Holdings) -> dict[str, str]:
    """The runs that stay at any age, each with the reason."""
    return {
        **{o.against: f"run {o.id} will be compared with it" for o in holdings.orders if o.against},
        **dict.fromkeys(references(holdings.summaries).values(), "`previous` names it"),
        **{order.id: "it has not ended" for order in holdings.orders},
    }


def _unused_bundles(
    holdings: Holdings, removed: Set[str], ended: Mapping[str, float], now: float
) -> list[Stored]:
    bundle_of = {run: plan.bundle for run, plan in holdings.plans.items()}
    bundle_of |= {run.id: run.bundle for run in holdings.summaries}
    used = {*holdings.pushed, *(bundle for run, bundle in bundle_of.items() if run not in removed)}
    used_keys = set(map(layout.bundle, used))
    # An upload that a removed run has already used is waiting for nobody, however fresh it is.
    settled = now - GRACE_SECONDS
    served_until: dict[str, float] = {}
    for run in removed & ended.keys():
        key = layout.bundle(bundle_of[run])
        served_until[key] = max(ended[run], served_until.get(key, settled))
    return [
        bundle
        for bundle in holdings.bundles
        if bundle.key not in used_keys and bundle.modified <= served_until.get(bundle.key, settled)
    ]
