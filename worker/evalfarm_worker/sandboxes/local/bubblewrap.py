"""The namespaces of one local sandbox, with the guest as their first process."""

import asyncio
import contextlib
import json
import os
import signal
import socket
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

import msgpack

import evalfarm_guest
from evalfarm.core.errors import SandboxLost
from evalfarm_guest import wire
from evalfarm_worker.sandboxes.local.network import NAME_SERVER
from evalfarm_worker.sandboxes.local.view import View, interpreter

#: Commands run as this user, whoever runs the farm. Tools behave oddly for a root without capabilities.
ISOLATION = ["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]

_HOME = "/home/evalfarm"
_GUEST = "/evalfarm"
_WRITABLE = {"workspace": wire.WORKSPACE, "home": _HOME, "tmp": "/tmp", "scratch": f"{_GUEST}/scratch"}
_FILES = {
    "/etc/passwd": f"root:x:0:0::/root:/bin/sh\nevalfarm:x:1000:1000::{_HOME}:/bin/sh\n",
    "/etc/group": "root:x:0:\nevalfarm:x:1000:\nnogroup:x:65534:\n",
    "/etc/resolv.conf": f"nameserver {NAME_SERVER}\n",
}
_VARIABLES = {
    "HOME": _HOME,
    "USER": "evalfarm",
    "LANG": "C.UTF-8",
    # The machine's toolchains are read-only, so packages go below the home.
    "NPM_CONFIG_PREFIX": f"{_HOME}/.local",
    "PIP_BREAK_SYSTEM_PACKAGES": "1",
}


@dataclass(frozen=True)
class Namespaces:
    bubblewrap: asyncio.subprocess.Process
    #: The guest's process id on this machine.
    pid: int
    log: Path

    async def downfall(self) -> SandboxLost:
        code = await self.bubblewrap.wait()
        with self.log.open(errors="replace") as log:
            said = log.read(1000).strip()
        return SandboxLost(f"the local sandbox ended with code {code}" + (f": {said}" if said else ""))


@contextlib.asynccontextmanager
async def namespaces(
    program: str, view: View, folder: Path, address: str, guest_options: list[str]
) -> AsyncIterator[Namespaces]:
    """Starts a guest that listens on the abstract socket `address`."""
    # Bubblewrap's child outlives a parent that is killed early, so a start is never cut short.
    starting = asyncio.create_task(_start(program, view, folder, address, guest_options))
    try:
        yield await asyncio.shield(starting)
    finally:
        await asyncio.shield(_end(starting))


async def _start(
    program: str, view: View, folder: Path, address: str, guest_options: list[str]
) -> Namespaces:
    log = folder / "log"
    # The socket is made out here: it takes connections at once, and the sandbox has no file to tamper with.
    with socket.socket(socket.AF_UNIX) as listener, log.open("wb") as errors:
        listener.bind(f"\0{address}")
        listener.listen(512)
        bubblewrap = await asyncio.create_subprocess_exec(
            program,
            *_arguments(view, folder),
            *_guest_command([*guest_options, f"fd={listener.fileno()}", f"scratch={_WRITABLE['scratch']}"]),
            env={},
            pass_fds=[listener.fileno()],
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
    pid = bubblewrap.pid
    assert bubblewrap.stdout
    with contextlib.suppress(asyncio.IncompleteReadError):
        pid = json.loads(await bubblewrap.stdout.readuntil(b"}"))["child-pid"]
    return Namespaces(bubblewrap, pid, log)


async def _end(starting: asyncio.Task[Namespaces]) -> None:
    try:
        inside = await starting
    except OSError:
        return
    # The kernel ends every process in the sandbox before bubblewrap hears of the guest's end.
    if inside.bubblewrap.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(inside.pid, signal.SIGKILL)
    await inside.bubblewrap.communicate()


def _arguments(view: View, folder: Path) -> list[str]:
    arguments = [*ISOLATION, "--as-pid-1", "--new-session", "--die-with-parent", "--info-fd", "1"]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--dir", "/var/tmp"]
    for name, target in _WRITABLE.items():
        (folder / name).mkdir()
        arguments += ["--bind", str(folder / name), target]
    arguments += view.arguments
    for target, text in _FILES.items():
        (source := folder / Path(target).name).write_text(text)
        if Path(target).exists():
            arguments += ["--ro-bind", str(source), str(Path(target).resolve())]
    for package in (evalfarm_guest, msgpack):
        arguments += ["--ro-bind", package.__path__[0], f"{_GUEST}/packages/{package.__name__}"]
    for name, value in (_VARIABLES | view.variables).items():
        arguments += ["--setenv", name, value]
    return [*arguments, "--chdir", f"{_GUEST}/packages", "--"]


def _guest_command(options: list[str]) -> list[str]:
    return [str(interpreter()), "-ESB", "-X", "utf8", "-m", "evalfarm_guest", *options]
