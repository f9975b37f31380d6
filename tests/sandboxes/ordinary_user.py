"""Run as a program: uses local sandboxes as a user who is not root, and prints what it saw."""

import asyncio
import os
import sys

from evalfarm.core.errors import SandboxRefused
from evalfarm_worker.sandboxes import local_sandbox_problem
from tests.sandboxes.rig import open_site


async def use(network):
    async with open_site() as site, site.start(network=network) as rig:
        await rig.output("mkdir -p closed/inner; touch closed/inner/file; chmod 0 closed/inner closed")
        return await rig.output("echo $(id -un) $(grep -c tap0 /proc/net/dev)")


if os.getuid() == 0:
    asyncio.run(use("internet"))  # Imports all that is needed, while root's Python can still be read.
    os.setgroups([])
    os.setgid(65534)
    os.setuid(65534)
    sys._base_executable = "/usr/bin/python3"
print(asyncio.run(use("none")), end="")
try:
    print(asyncio.run(use("internet")), end="")
except SandboxRefused as error:
    print(f"refused: {error}; doctor: {local_sandbox_problem()}")
