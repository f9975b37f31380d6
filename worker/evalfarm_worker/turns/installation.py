"""Finds or installs an agent's program, at the one version that its run uses."""

import re

from evalfarm.agents.spec import AgentSpec
from evalfarm.core.errors import SetupFailed
from evalfarm.durations import describe
from evalfarm.results import ExecResult
from evalfarm_worker.commands import Commands
from evalfarm_worker.current_try import Try
from evalfarm_worker.output import last_lines

#: `HOME` is the one place outside the workspace that every sandbox's user can write.
_PREFIX = "$HOME/.local/share/evalfarm"
_VERSION = re.compile(r"\d+(\.\d+)+(-[\w.-]+)?")


class Installation:
    def __init__(self, this: Try, commands: Commands, spec: AgentSpec) -> None:
        self._this = this
        self._commands = commands
        self._spec = spec
        self._preamble = ""

    def wrap(self, command: str) -> str:
        """A command in which the program's name means the version that the run uses."""
        return self._preamble + command

    async def ensure(self) -> str | None:
        """Makes the program ready, and gives its version."""
        spec, lease = self._spec, self._this.lease
        if not spec.version_command:
            if spec.install_command:
                await self._install(spec.version)
            return spec.version
        wanted = await lease.pinned(spec.name) or spec.version
        found = _version_in(await self._run(spec.version_command))
        if not found or (wanted and found != wanted):
            found = await self._replace(wanted, spec.version_command)
        pinned = await lease.pin(spec.name, found)
        if found != pinned and (found := await self._replace(pinned, spec.version_command)) != pinned:
            raise SetupFailed(f"this run uses {spec.name} {pinned}, but installing that gave {found}")
        return pinned

    async def _replace(self, version: str | None, version_command: str) -> str:
        await self._install(version)
        answer = await self._run(version_command)
        if not (found := _version_in(answer)):
            raise SetupFailed(f"{self._spec.name} was installed but does not run: {self._failure(answer)}")
        return found

    async def _install(self, version: str | None) -> None:
        what = f"{self._spec.name} {version}" if version else self._spec.name
        if not self._spec.install_command:
            raise SetupFailed(
                f"the sandbox lacks {what}; put it in the image, or give the agent install_command"
            )
        self._this.note(f"installing {what}; an image that has it starts faster")
        self._preamble = f'export PATH="{_PREFIX}/bin:$PATH"\n'
        # Only for the installer: make, npm, nvm and many apps give PREFIX a meaning of their own.
        command = f'export PREFIX="{_PREFIX}"\n{self._spec.install_command}'
        result = await self._run(command, VERSION=version or "")
        if not result:
            raise SetupFailed(f"installing {what} failed: {self._failure(result)}")

    async def _run(self, command: str, **env: str) -> ExecResult:
        timeout = self._this.cell.environment.setup_timeout
        # Away from the workspace, whose files could configure a package manager.
        return await self._commands.run(self.wrap(f'cd "$HOME"\n{command}'), env=env, timeout=timeout)

    def _failure(self, result: ExecResult) -> str:
        limit = describe(self._this.cell.environment.setup_timeout)
        how = f"setup_timeout ({limit}) ran out" if result.timed_out else f"exit code {result.exit_code}"
        return f"{how}\n{last_lines(result.stdout + result.stderr)}".strip()


def _version_in(answer: ExecResult) -> str | None:
    if not answer:
        return None
    number = _VERSION.search(answer.stdout)
    return number[0] if number else answer.stdout.strip().partition("\n")[0][:100] or "unknown"
