"""Pushed projects: the copies that a farm holds, so that a sweep needs no checkout."""

from collections import Counter
from datetime import UTC, datetime

from evalfarm.core import layout
from evalfarm.core.api import PushedProject
from evalfarm.core.store import NotStored, Store
from evalfarm.errors import UsageError


async def push(store: Store, name: str, project: PushedProject) -> PushedProject:
    """Replaces the farm's copy. Its bundle must have been uploaded."""
    if others := {project.name, *(plan.project for plan in project.plans)} - {name}:
        raise UsageError(f'project "{min(others)}" cannot be pushed as "{name}"; set `name` in evalfarm.toml')
    [(profile, plans)] = Counter(plan.profile for plan in project.plans).most_common(1)
    if plans > 1:
        which = "without a profile" if profile is None else f'for profile "{profile}"'
        raise UsageError(f'project "{name}" has {plans} plans {which}; send one')
    for bundle in {plan.bundle for plan in project.plans}:
        if not await store.exists(layout.bundle(bundle)):
            raise UsageError(f"the farm has no bundle {bundle}; run `evalfarm push` again")
    stamped = project.model_copy(update={"pushed_at": datetime.now(UTC)})
    await store.save(layout.project(name), stamped)
    return stamped


async def pushed(store: Store, name: str) -> PushedProject:
    try:
        return await store.load(layout.project(name), PushedProject)
    except NotStored:
        held = ", ".join(f'"{project.name}"' for project in await all_pushed(store)) or "none"
        raise NotStored(
            f'no project "{name}" has been pushed to this farm (it holds {held}); '
            "run `evalfarm push` in the project's folder"
        ) from None


async def all_pushed(store: Store) -> list[PushedProject]:
    keys = (stored.key for stored in await store.list(layout.PROJECTS))
    return list((await store.load_many(keys, PushedProject)).values())
