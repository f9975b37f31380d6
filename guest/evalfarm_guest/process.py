"""One command, from its start until the last thing that it started has closed its output."""

import contextlib
import os
import select
import signal
import subprocess
import time
from threading import Event, Lock, Thread, Timer
from typing import Literal

from evalfarm_guest import procfs, wire
from evalfarm_guest.output import LAST_BYTES, Ends, Feed, Kept, whole_stream

#: `wait`: both streams are kept until the shell exits. `follow`: the same, but both are handed over as
#: they come, and only standard error is kept. `background`: one stream holds both, for as long as anything
#: writes to it.
Mode = Literal["wait", "follow", "background"]

#: A variable that finds the descendants that have left the command's session.
_MARK = "EVALFARM_PROCESS"
_KILL_SECONDS = 5
_SHELL = "/bin/sh"


class Process:
    def __init__(self, name: str, label: str, mode: Mode) -> None:
        self.name = name
        self.label = label
        self.mode = mode
        self.feed = Feed()
        self.exit_code = 0
        self.timed_out = False
        #: Set once the shell has exited and all that it wrote has been read.
        self.over = Event()
        #: Whether something that the command started was still holding its output then.
        self.lingered = False
        self._streams = [whole_stream()] if mode == "background" else [whole_stream(), whole_stream()]
        #: What an app wrote: all of it in the background, else what lingering processes go on to write.
        self._log = self._streams[0] if mode == "background" else Ends(0, LAST_BYTES)
        self._keeping = Lock()
        self._timer: Timer | None = None

    def start(self, command: str, variables: dict[str, str], cwd: str, stdin: int | None) -> int:
        """Starts the shell, and gives its process id."""
        script = [command] if os.access(f"{cwd}/.", os.X_OK) else ['cd -- "$1" && exit 1', _SHELL, cwd]
        pipes = [os.pipe() for _ in self._streams]
        try:
            child = subprocess.Popen(
                [_SHELL, "-c", "--", *script],
                stdin=subprocess.DEVNULL if stdin is None else stdin,
                stdout=pipes[0][1],
                stderr=pipes[-1][1],
                cwd=cwd if len(script) == 1 else "/",
                env={**variables, _MARK: self.name},
                start_new_session=True,
            )
        except BaseException:
            for outlet, _ in pipes:
                os.close(outlet)
            raise
        finally:
            for _, inlet in pipes:
                os.close(inlet)
        child.returncode = 0  # Keeps subprocess from waiting for it: there can be only one reaper.
        self._pid = child.pid
        self._exited = os.eventfd(0)
        Thread(target=self._pump, args=([outlet for outlet, _ in pipes],), daemon=True).start()
        return child.pid

    def limit(self, seconds: float) -> None:
        self._timer = Timer(min(seconds, 1e9), self._expire)
        self._timer.start()

    def reaped(self, status: int) -> None:
        code = os.waitstatus_to_exitcode(status)
        self.exit_code = code if code >= 0 else 128 - code
        if self._timer and self.mode != "background":
            self._timer.cancel()
        os.eventfd_write(self._exited, 1)

    def living(self) -> set[int]:
        return procfs.family(self._pid, f"{_MARK}={self.name}".encode())

    def kill(self) -> None:
        """Ends the command and all that it started."""
        deadline = time.monotonic() + _KILL_SECONDS
        while (family := self.living()) and time.monotonic() < deadline:
            for target in (-self._pid, *family):
                with contextlib.suppress(OSError):
                    os.kill(target, signal.SIGKILL)
            time.sleep(0.002)

    def result(self) -> tuple[int, bool, Kept, Kept]:
        """Waits for the end, and hands over the output."""
        self.over.wait()
        if self.timed_out:
            self.kill()
        stdout, stderr = self._streams
        self._streams = []
        return self.exit_code, self.timed_out, stdout.kept(), stderr.kept()

    def log(self, whole: bool) -> Kept:
        with self._keeping:
            return self._log.kept() if whole else self._log.last()

    def _expire(self) -> None:
        self.timed_out = True
        self.kill()

    def _pump(self, outlets: list[int]) -> None:
        sinks: dict[int, Ends | Feed] = dict(zip(outlets, self._streams, strict=True))
        if self.mode == "follow":
            sinks[outlets[0]] = self.feed
        poller = select.poll()
        for descriptor in (*outlets, self._exited):
            os.set_blocking(descriptor, False)
            poller.register(descriptor, select.POLLIN)

        def read(outlet: int) -> None:
            try:
                data = os.read(outlet, wire.CHUNK_BYTES)
            except BlockingIOError:
                return
            if not data:
                poller.unregister(outlet)
                os.close(outlet)
                del sinks[outlet]
            elif sinks[outlet] is self._log:
                with self._keeping:
                    self._log.write(data)
            else:
                sinks[outlet].write(data)
                if self.mode == "follow" and outlet == outlets[1]:
                    self.feed.write(data, is_stderr=True)

        while self._exited not in (ready := [descriptor for descriptor, _ in poller.poll()]):
            for outlet in ready:
                read(outlet)
        poller.unregister(self._exited)
        os.close(self._exited)
        # One read empties a pipe, and a second finds its end, unless another process still holds it.
        for _ in range(2):
            for outlet in list(sinks):
                read(outlet)
        self.lingered = bool(sinks)
        self._finish(sinks)
        while sinks:
            for outlet, _ in poller.poll():
                read(outlet)

    def _finish(self, sinks: dict[int, Ends | Feed]) -> None:
        for outlet, sink in sinks.items():
            if isinstance(sink, Ends) and sink is not self._log:
                with self._keeping:
                    self._log.resume(sink)
            sinks[outlet] = self._log
        self.feed.close()
        self.over.set()
