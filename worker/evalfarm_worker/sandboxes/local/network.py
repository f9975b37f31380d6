"""A local sandbox's way out: a network in user space, which cannot reach this machine's loopback."""

import asyncio
import contextlib
import fcntl
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator

from evalfarm.core.errors import SandboxRefused

NAME_SERVER = "10.0.2.3"

_NS_GET_USERNS = 0xB701


@contextlib.asynccontextmanager
async def way_out(program: str, pid: int) -> AsyncIterator[None]:
    """Connects the network of a process whose own loopback is already up."""
    # It ends when our end of this line closes, even if we are killed.
    ours, theirs = socket.socketpair()
    with ours, tempfile.TemporaryFile() as log:
        with theirs, _namespaces(pid) as (network, owner):
            ready = theirs.fileno()
            slirp = await asyncio.create_subprocess_exec(
                *(program, "--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp"),
                *(f"--ready-fd={ready}", "--exit-fd=0", f"--userns-path=/proc/self/fd/{owner}"),
                *("--netns-type=path", f"/proc/self/fd/{network}", "tap0"),
                env={},
                pass_fds=[ready, network, owner],
                stdin=ready,
                stdout=asyncio.subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        try:
            ours.setblocking(False)
            if not await asyncio.get_running_loop().sock_recv(ours, 1):
                said = " ".join(os.pread(log.fileno(), 1000, 0).decode(errors="replace").split())
                raise SandboxRefused(
                    f"slirp4netns could not connect the sandbox: {said}; "
                    'run `evalfarm doctor`, or give the environment network="none"'
                )
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                slirp.kill()
            await slirp.wait()


@contextlib.contextmanager
def _namespaces(pid: int) -> Iterator[tuple[int, int]]:
    """A process's network namespace, and the user namespace that owns it, which is not the process's own."""
    with contextlib.ExitStack() as opened:
        opened.callback(os.close, network := os.open(f"/proc/{pid}/ns/net", os.O_RDONLY))
        opened.callback(os.close, owner := fcntl.ioctl(network, _NS_GET_USERNS))
        yield network, owner
