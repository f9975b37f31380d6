"""The worker's handle on its fork server."""

import asyncio
import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from evalfarm.core.errors import WorkerLost
from evalfarm.core.limits import MIB
from evalfarm.core.settings import Settings

#: All that a body inherits. The rest of a worker's environment is credentials, or may be.
_INHERITED = (
    *("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
)


@dataclass
class Fork:
    #: The body's messages, and what its process and their children write to descriptors 1 and 2.
    channel: socket.socket
    output: socket.socket
    #: Set once the process has been ended; negative for a signal.
    exit_code: int | None = None


class Forks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._thread = ThreadPoolExecutor(1, "forks")
        self._server, self._control = self._start()

    @contextlib.asynccontextmanager
    async def fork(self) -> AsyncIterator[Fork]:
        """A fresh process, which is killed with all its children when the block is over."""
        (channel, their_channel), (output, their_output) = socket.socketpair(), socket.socketpair()
        fork = Fork(channel, output)
        loop = asyncio.get_running_loop()
        # One thread takes requests in order, so the end follows the fork even when this task is cancelled.
        forked = self._thread.submit(self._fork, [their_channel, their_output])
        with channel, output:
            try:
                await asyncio.shield(asyncio.wrap_future(forked))
                channel.setblocking(False)
                output.setblocking(False)
                yield fork
            finally:
                ended = loop.run_in_executor(self._thread, lambda: self._end(*forked.result()))
                with contextlib.suppress(WorkerLost):
                    fork.exit_code = await asyncio.shield(ended)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)
        self._control.close()
        await asyncio.to_thread(self._server.wait)

    def _start(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        ours, theirs = socket.socketpair()
        memory_bytes = self._settings.body_memory_mib * MIB
        with theirs:
            server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-Xutf8",
                    "-m",
                    "evalfarm_worker.bodies.forkserver",
                    str(memory_bytes),
                ],
                stdin=theirs.fileno(),
                env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                start_new_session=True,
            )
        return server, ours

    def _fork(self, sockets: Sequence[socket.socket]) -> tuple[socket.socket, int]:
        try:
            if self._server.poll() is not None:
                self._control.close()
                self._server, self._control = self._start()
            return self._control, _request(self._control, b"fork", [each.fileno() for each in sockets])
        finally:
            for each in sockets:
                each.close()

    def _end(self, control: socket.socket, pid: int) -> int:
        return _request(control, b"end %d" % pid, [])


def _request(control: socket.socket, request: bytes, descriptors: Sequence[int]) -> int:
    try:
        socket.send_fds(control, [request], descriptors)
        return int(control.recv(64))
    except (OSError, ValueError) as error:
        raise WorkerLost("the worker's fork server died") from error
