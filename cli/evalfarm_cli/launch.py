"""`evalfarm run`: from a checkout, a pushed project or an earlier run, to an exit code."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from evalfarm.core.plan import Plan
from evalfarm.errors import UsageError
from evalfarm_cli import exits
from evalfarm_cli.delivery import Delivery
from evalfarm_cli.hooks import Hook, hook_for, load_hook
from evalfarm_cli.output.listings import plan_table
from evalfarm_cli.output.screen import print_json, say, show
from evalfarm_cli.project.collection import project_paths
from evalfarm_cli.project.config import read_project
from evalfarm_cli.project.planning import check_out
from evalfarm_cli.project.selection import Choice, narrow
from evalfarm_cli.target import Target

if TYPE_CHECKING:
    from evalfarm_cli.client.calls import Client


@dataclass(frozen=True)
class Launch:
    target: Target
    delivery: Delivery
    choice: Choice
    against: str | None
    dry_run: bool
    detach: bool

    def from_checkout(self, typed: Sequence[str]) -> int:
        project = read_project(self.target.root)
        choice = self._with_paths(project_paths(project.root, typed))
        with check_out(project, choice.filters.paths) as checkout:
            plan = checkout.plan(choice)
            project.layers(self._compared_profile)  # refuses one that the project lacks
            hook = load_hook(project, choice.profile)
            if self.dry_run:
                return self._describe(plan)
            self._begin(plan.options.concurrency, checkout.takes_captures(plan))

            async def run(client: "Client") -> int:
                _say_where(client)
                await client.upload(checkout.bundle)
                run_id = secrets.token_hex(6)
                return await self._see_through(
                    client, run_id, lambda: client.submit(run_id, plan, self.against, checkout.bundle), hook
                )

            return self.target.work(run, project.name, changes=True)

    def from_farm(self, name: str, typed: Sequence[str]) -> int:
        choice = self._with_paths(sorted({str(PurePosixPath(path)) for path in typed}))
        self._begin(choice.options.concurrency)

        async def run(client: "Client") -> int:
            _say_where(client)
            pushed = await client.pushed(name)
            plans = {plan.profile: plan for plan in pushed.plans}
            for profile in (choice.profile, *filter(None, [self._compared_profile])):
                if profile not in plans:
                    known = ", ".join(filter(None, plans)) or "none"
                    raise UsageError(f'"{name}" was pushed with no profile "{profile}"; it has: {known}')
            when = f", pushed {pushed.pushed_at.astimezone():%Y-%m-%d %H:%M}" if pushed.pushed_at else ""
            say(f'Using the farm\'s copy of "{name}"{when}; local files do not apply.', "dim")
            plan = narrow(plans[choice.profile], choice)
            if self.dry_run:
                return self._describe(plan)
            run_id = secrets.token_hex(6)
            return await self._see_through(client, run_id, lambda: client.submit(run_id, plan, self.against))

        return self.target.work(run, name, changes=not self.dry_run)

    def resume(self, reference: str, name: str | None) -> int:
        project = None if name else read_project(self.target.root)
        self._begin(self.choice.options.concurrency)

        async def run(client: "Client") -> int:
            _say_where(client)
            earlier = await client.record(reference)
            hook = hook_for(project, earlier) if project else None
            say(
                f"Resuming run {earlier.id} with its own copy of the project; local files do not apply.",
                "dim",
            )
            return await self._see_through(
                client, earlier.id, lambda: client.resume(earlier, self.choice.options), hook
            )

        return self.target.work(run, project.name if project else name or "", changes=True)

    async def _see_through(
        self, client: "Client", run: str, start: Callable[[], Awaitable[object]], hook: Hook | None = None
    ) -> int:
        from evalfarm_cli.following import drive, what_remains
        from evalfarm_cli.interrupts import interrupts

        if self.detach:
            await start()
            say(f"Run {run} has started. To follow it: evalfarm attach {run}")
            if self.delivery.json_output:
                print_json(await client.record(run), self.delivery.json_output)
            return exits.PASSED
        with interrupts(what_remains(client, run)) as interrupted:
            record = await drive(client, run, start, interrupted)
            code = await self.delivery.deliver(client, record, None if interrupted.is_set() else hook)
        return exits.INTERRUPTED if interrupted.is_set() else code

    @property
    def _compared_profile(self) -> str | None:
        """That of `previous:PROFILE`. Mistyped, it would have no earlier run, and pass for ever."""
        word, _, profile = (self.against or "").partition(":")
        return profile or None if word == "previous" else None

    def _describe(self, plan: Plan) -> int:
        show(plan_table(plan))
        if self.delivery.json_output:
            print_json(plan, self.delivery.json_output)
        return exits.PASSED

    def _begin(self, concurrency: int | None, captures: bool = False) -> None:
        if self.target.farm:
            self.target.farm.begin(concurrency=concurrency, browser_ahead=captures)

    def _with_paths(self, paths: list[str]) -> Choice:
        return replace(self.choice, filters=self.choice.filters.model_copy(update={"paths": paths}))


def _say_where(client: "Client") -> None:
    if not client.address.socket:
        say(
            f"Running on the farm at {client.address.url}; "
            "its own sandbox, browser and storage settings apply.",
            "dim",
        )
