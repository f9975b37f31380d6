"""All that a worker can ask of the guest."""

import contextlib
import errno
import itertools
import os
import socket
from collections.abc import Callable, Sequence
from threading import Timer

from evalfarm_guest import files, procfs, wire
from evalfarm_guest.output import LAST_BYTES, Kept
from evalfarm_guest.process import Mode, Process
from evalfarm_guest.processes import Processes
from evalfarm_guest.session import Operation
from evalfarm_guest.snapshot import Snapshot

#: Below the ports that the kernel gives to outgoing connections, which could take one before the app does.
_FIRST_FREE_PORT = 20_000
_MAX_APP_LOGS = 32


class Operations:
    def __init__(self, processes: Processes, scratch: str) -> None:
        self._processes = processes
        self._scratch = scratch
        self._snapshot = Snapshot(scratch)
        self._inputs: dict[str, int] = {}
        self._ports = itertools.count(_FIRST_FREE_PORT)
        self.table: dict[str, Operation] = {
            "health": self._health,
            "input": self._input,
            "start": self._start,
            "take": lambda process: processes.known[process].feed.take,
            "result": lambda process: lambda: self._result(processes.known[process]),
            "kill": self._kill,
            "logs": lambda process: processes.known[process].log(whole=True),
            "exited": self._exited,
            "app_logs": lambda: self._app_logs,
            "free_port": self._free_port,
            "put": self._put,
            "read": files.read,
            "snapshot": lambda ignores: lambda: self._snapshot.take(ignores),
            "changes": lambda: self._snapshot.changes,
            "exit": Timer(0.05, os._exit, [0]).start,
        }

    def _health(self) -> bool:
        """Whether the sandbox has passed its own memory limit. It fails if the node's shortage has hit it."""
        if (killed := procfs.killed_for_memory()) and not procfs.out_of_memory():
            raise OSError(errno.ENOMEM, "its node ran out of memory and killed one of its processes")
        return killed

    def _input(self, process: str, data: bytes) -> None:
        """Adds to the standard input of a command that is about to start."""
        if process not in self._inputs:
            self._inputs[process] = files.nameless(self._scratch)
        files.write_all(self._inputs[process], data)

    def _start(
        self,
        process: str,
        label: str,
        mode: Mode,
        command: str,
        env: dict[str, str],
        cwd: str,
        timeout: float | None,
    ) -> Callable[[], object] | None:
        started = Process(process, label, mode)
        stdin = self._inputs.pop(process, None)
        try:
            if stdin is not None:
                os.lseek(stdin, 0, os.SEEK_SET)
            self._processes.start(started, command, env, os.path.join(wire.WORKSPACE, cwd), stdin, timeout)
        finally:
            if stdin is not None:
                os.close(stdin)
        return (lambda: self._result(started)) if mode == "wait" else None

    def _result(self, process: Process) -> object:
        result = process.result()
        if not process.lingered:
            del self._processes.known[process.name]
        return result

    def _kill(self, process: str) -> Callable[[], None] | None:
        if (known := self._processes.known.get(process)) is None:
            return None
        known.feed.close()
        return known.kill

    def _exited(self, process: str) -> tuple[int, Kept] | None:
        known = self._processes.known[process]
        return (
            (known.exit_code, known.log(whole=False)) if known.over.is_set() and not known.living() else None
        )

    def _app_logs(self) -> list[tuple[bytes, Kept]]:
        """The last output of all that runs, or ran, in the background."""
        known = list(self._processes.known.values())
        logs = [(process.label, process.log(whole=False)) for process in known]
        for name, link in procfs.log_files().items():
            with contextlib.suppress(OSError):
                start = max(os.stat(link).st_size - LAST_BYTES, 0)
                logs.append((name, (b"", start, files.read(link, start, LAST_BYTES)[1])))
        return [(os.fsencode(label), kept) for label, kept in logs if kept[2]][-_MAX_APP_LOGS:]

    def _free_port(self) -> int:
        while True:
            port = next(self._ports)
            with contextlib.suppress(OSError), socket.create_server(("", port)):
                return port

    def _put(self, entries: Sequence[files.Entry], pristine: bool) -> None:
        for kind, path, mode, data in entries:
            files.put(kind, path, mode, data)
            if pristine and kind == "file":
                self._snapshot.note_pristine(path, data)
