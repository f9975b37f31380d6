"""Taking Chromium's DevTools pipe from `launcher/`. Playwright hears only the answers to its own commands."""

import asyncio
import os
import signal
import socket
from contextlib import AsyncExitStack, suppress

from evalfarm_capture.devtools import Pipe


async def take_over(door: socket.socket, stack: AsyncExitStack) -> tuple[Pipe, int]:
    """Takes Playwright's ends of the pipe from the launcher, and stands between it and Chromium."""
    loop = asyncio.get_running_loop()
    connection, _ = await loop.sock_accept(door)
    connection.setblocking(True)
    word, ends, _, _ = await asyncio.to_thread(socket.recv_fds, connection, 32, 2)
    commands, answers = (stack.enter_context(socket.socket(fileno=end)) for end in ends)

    def hang_up() -> None:
        if commands.fileno() >= 0:
            loop.remove_reader(commands)
            commands.close()
            answers.close()

    def forward() -> None:
        with suppress(OSError):
            if data := commands.recv(65536):
                return pipe.write(data)
        return hang_up()

    pipe = Pipe(answers.sendall, hang_up)
    transport, _ = await loop.create_unix_connection(lambda: pipe, sock=connection)
    loop.add_reader(commands, forward)
    stack.callback(hang_up)
    stack.callback(transport.abort)
    # The profile is thrown away, so there is nothing to save, and a hung browser must end too.
    stack.callback(kill_group, int(word))
    return pipe, int(word)


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
