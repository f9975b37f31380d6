"""Becomes Chromium, with its DevTools pipe leading to the capture node.

Playwright gives Chromium that pipe as descriptors 3 and 4. They go to the node, which answers for it.
"""

import os
import resource
import socket
import sys

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as node:
        node.connect(os.environ["LAUNCHER_SOCKET"])
        socket.send_fds(node, [str(os.getpid()).encode()], [3, 4])
        os.dup2(node.fileno(), 3)
        os.dup2(node.fileno(), 4)

    # Inherited by each page's process, so a runaway page dies alone, and not the machine with it.
    limit = int(os.environ["LAUNCHER_MEMORY"])
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard == resource.RLIM_INFINITY or hard > limit:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    chromium = os.environ["LAUNCHER_CHROMIUM"]
    os.execv(chromium, [chromium, *sys.argv[1:]])
