"""A real sandbox with its commands and workspace, and no farm around it."""

import asyncio
import contextlib
import os
import socket
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from evalfarm.core.patience import patiently
from evalfarm.core.plan import EnvironmentSpec
from evalfarm.core.routes import DialFailed, Routes
from evalfarm.core.settings import Settings
from evalfarm_worker.commands import Commands
from evalfarm_worker.sandboxes import Sandboxes, SandboxRequest, open_sandboxes
from evalfarm_worker.secrets import Redactor
from evalfarm_worker.workspace import Workspace
from tests.farm import environment

BUSYBOX = "localhost/busybox:dev"
DEBIAN = "localhost/evalfarm-sandbox:dev"
GUEST = "localhost/evalfarm-guest:dev"


class Rig:
    """Takes the place of a `Try`."""

    def __init__(self, site, sandbox, spec, root, secrets):
        self.settings, self.routes = site.settings, site.routes
        self.sandbox, self.root, self.secrets = sandbox, root, secrets
        self.cell = SimpleNamespace(environment=spec)
        self.redact = Redactor(secrets)
        self.attachments = {}
        self.commands, self.workspace = Commands(self), Workspace(self)
        self.run = self.commands.run

    def attach(self, path, data, media_type):
        self.attachments[path] = data

    async def call(self, name, **arguments):
        return await {**self.commands.calls, **self.workspace.calls}[name](**arguments)

    async def output(self, command, **options):
        result = await self.run(command, **options)
        assert result, result
        return result.stdout

    async def background(self, command, timeout=None):
        return await self.call("start", command=command, env={}, cwd=None, stdin=None, timeout=timeout)

    async def serve(self, command, port=None):
        return await self.call("serve", command=command, port=port, env={}, cwd=None)

    async def dial(self, port, host="localhost"):
        """Waits until something listens there."""
        return await patiently(lambda: self.routes.dial(self.sandbox.relay, host, port), DialFailed, 60)

    async def get(self, port, path="/"):
        reader, writer = await self.dial(port)
        with contextlib.closing(writer):
            writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            return (await reader.read()).partition(b"\r\n\r\n")[2]


@dataclass
class Site:
    settings: Settings
    routes: Routes
    sandboxes: Sandboxes

    @contextlib.asynccontextmanager
    async def start(self, root=Path("/nonexistent"), values=None, hooks=None, **fields):
        """A sandbox after its setup. `values` are its secrets, and `fields` its environment's."""
        spec = EnvironmentSpec(name="test", **fields)
        request = SandboxRequest(os.urandom(6).hex(), "run", spec, **(hooks or {}))
        async with self.sandboxes.start(request) as sandbox:
            rig = Rig(self, sandbox, spec, root, values or {})
            await rig.workspace.fill()
            await rig.commands.set_up()
            await rig.workspace.snapshot()
            yield rig


@contextlib.asynccontextmanager
async def open_site(environ=None, **overrides):
    settings = Settings.read(environment(**(environ or {})), **overrides)
    async with Routes(settings) as routes, open_sandboxes(settings, routes) as sandboxes:
        yield Site(settings, routes, sandboxes)


def on_kubernetes(namespace, **overrides):
    """Settings for the development cluster, under a farm id of their own."""
    chosen = {"sandbox": "kubernetes", "sandbox_namespace": namespace, "guest_image": GUEST}
    return {**chosen, "sandbox_image": BUSYBOX, "farm_id": f"test-{os.urandom(4).hex()}", **overrides}


async def eventually(condition, seconds=60):
    """Waits until an async `condition()` is true, and gives its value."""
    async with asyncio.timeout(seconds):
        while not (value := await condition()):
            await asyncio.sleep(0.03)
    return value


@contextlib.contextmanager
def scissors(routes):
    """Gives a function that cuts the socket under every stream opened since, and says how many there were."""
    streams = []
    connect = routes._connect

    async def remember(route):
        streams.append(stream := await connect(route))
        return stream

    def cut():
        ends = [getattr(stream, "_websocket", None) or stream._writer for stream in streams]
        streams.clear()
        for connection in filter(None, (end.get_extra_info("socket") for end in ends)):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        return len(ends)

    with mock.patch.object(routes, "_connect", remember):
        yield cut
