"""What the worker hears from a forked process: its messages, or that it died."""

import asyncio
import contextlib
import signal
from collections.abc import AsyncIterator, Mapping
from typing import Any

from evalfarm.core.errors import EvalCrashed, WorkerLost
from evalfarm_worker.bodies import wire
from evalfarm_worker.bodies.forks import Fork

#: How long the worker waits for eval files to be imported.
IMPORT_SECONDS = 300


async def messages_from(fork: Fork, orders: Mapping[str, object]) -> AsyncIterator[Any]:
    loop = asyncio.get_running_loop()
    messages = wire.unpacker()
    with contextlib.suppress(ConnectionError):
        await loop.sock_sendall(fork.channel, wire.pack(orders))
        while data := await loop.sock_recv(fork.channel, wire.READ_BYTES):
            messages.feed(data)
            for message in messages:
                yield message
            await asyncio.sleep(0)  # a body that never stops writing must not hold the worker's loop


def cause_of_death(fork: Fork) -> Exception:
    if fork.exit_code is None:
        return WorkerLost("the worker's fork server died")
    if fork.exit_code >= 0:
        return EvalCrashed(f"the eval's process exited with code {fork.exit_code}")
    hint = ", probably for want of memory" if fork.exit_code == -signal.SIGKILL else ""
    return EvalCrashed(f"the eval's process was killed by {signal.Signals(-fork.exit_code).name}{hint}")
