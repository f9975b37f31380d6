"""Waiting until the app answers, so that a dead one holds no browser."""

import asyncio
import contextlib
import re
import time
from typing import NoReturn

from evalfarm.core.errors import RouteDown
from evalfarm.core.patience import patiently
from evalfarm.core.routes import DialFailed
from evalfarm.core.shots.job import STILL_STARTING, Visit
from evalfarm.core.tasks import first_of
from evalfarm.durations import describe
from evalfarm.errors import CaptureFailed
from evalfarm_worker.clock import Clock
from evalfarm_worker.commands import Commands
from evalfarm_worker.current_try import Try

_FIRST_PAUSE_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 0.2
_MAX_ROUTE_BREAKS = 20
_STATUS_LINE = re.compile(rb"HTTP/\d(?:\.\d)? (\d{3})")
_STATUS_BYTES = len("HTTP/1.1 200")
#: Hanging up on a server in mid-answer puts a stack trace in its output.
_COURTESY_SECONDS = 0.05


class App:
    """The app of one capture, and that capture's clock."""

    def __init__(
        self, this: Try, commands: Commands, visit: Visit, process: str | None, timeout: float
    ) -> None:
        self.clock = Clock()
        self.timeout = timeout
        #: Why the app is not taken to be up yet.
        self.trouble = "it took the connection and said nothing"
        self._this = this
        self._commands = commands
        self._visit = visit
        self._process = process
        self._route_breaks = 0

    async def check_process(self) -> None:
        if self._process and (ending := await self._commands.exited(self._process)):
            raise CaptureFailed(f"the server for port {self._visit.port} is not running: {ending}")

    async def answers(self, after: float = 0) -> None:
        """Raises `CaptureFailed` when the timeout runs out or the served process has exited."""
        with self.clock.running():
            await first_of(self._time_limit(), self._poll(after))

    async def _poll(self, after: float) -> None:
        await asyncio.sleep(after)
        pause = _FIRST_PAUSE_SECONDS
        while True:
            await self.check_process()
            trouble = await self._ask_patiently()
            if trouble is None:
                return
            self.trouble = trouble
            await asyncio.sleep(pause)
            pause = min(pause * 1.3, _LONGEST_PAUSE_SECONDS)

    async def _time_limit(self) -> NoReturn:
        await self.clock.reaches(self.timeout)
        with self._this.clock.paused():  # A route that stalls looks just like an app that does.
            (await self._this.resources.routes.open_relay(self._this.sandbox.relay)).close()
        raise CaptureFailed(
            f"the timeout of {describe(self.timeout)} ran out while waiting for the app to answer"
            f" at {self._visit.url}: {self.trouble}"
        )

    async def _ask_patiently(self) -> str | None:
        """Time lost to the route is on neither clock."""
        began = time.monotonic()
        try:
            return await self._ask()
        except RouteDown:
            self._route_breaks += 1
            if self._route_breaks > _MAX_ROUTE_BREAKS:
                raise
        self.clock.charge(began - time.monotonic())
        routes, relay = self._this.resources.routes, self._this.sandbox.relay
        with self.clock.paused(), self._this.clock.paused():
            stream = await patiently(
                lambda: routes.open_relay(relay), RouteDown, self._this.settings.patience
            )
            stream.close()
        return self.trouble

    async def _ask(self) -> str | None:
        """One request. Gives what was wrong with the answer, if anything."""
        port, target = self._visit.port, self._visit.path.partition("#")[0]
        try:
            reader, writer = await self._this.resources.routes.dial(
                self._this.sandbox.relay, "localhost", port
            )
        except DialFailed:
            return f"nothing listens on port {port}"
        with contextlib.closing(writer):
            head = [
                f"GET {target} HTTP/1.1",
                f"Host: localhost:{port}",
                "Accept: text/html,*/*",
                "Connection: close",
            ]
            writer.write("\r\n".join([*head, "", ""]).encode())
            try:
                status = _STATUS_LINE.match(await reader.readexactly(_STATUS_BYTES))
            except (asyncio.IncompleteReadError, ConnectionError):
                return "it closed the connection without an answer"
            with contextlib.suppress(TimeoutError, ConnectionError):
                async with asyncio.timeout(_COURTESY_SECONDS):
                    while await reader.read(65536):
                        pass
        if not status:
            return "its answer was not plain HTTP"
        return f"it answered {int(status[1])}" if int(status[1]) in STILL_STARTING else None
