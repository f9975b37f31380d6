"""The sandbox's commands, and the one reaper of all its processes."""

import os
from threading import Condition

from evalfarm_guest.process import Process


class Processes:
    def __init__(self, variables: dict[str, str]) -> None:
        #: By name, in the order of their start. A command that has left nothing behind is forgotten.
        self.known: dict[str, Process] = {}
        self._variables = variables
        self._shells: dict[int, Process] = {}
        self._started = Condition()

    def start(
        self,
        process: Process,
        command: str,
        env: dict[str, str],
        cwd: str,
        stdin: int | None,
        timeout: float | None,
    ) -> None:
        # The reaper takes the same lock, so it never meets a shell that is not yet on the list.
        with self._started:
            self._shells[process.start(command, self._variables | env, cwd, stdin)] = process
            self.known[process.name] = process
            if timeout is not None:
                process.limit(timeout)
            self._started.notify()

    def reap(self) -> None:
        """Collects every process that exits, orphans included, for ever."""
        while True:
            try:
                pid, status = os.wait()
            except ChildProcessError:
                with self._started:
                    self._started.wait_for(lambda: self._shells)
                continue
            with self._started:
                if process := self._shells.pop(pid, None):
                    process.reaped(status)
