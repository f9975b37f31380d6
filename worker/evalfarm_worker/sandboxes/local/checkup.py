"""Whether this machine can run local sandboxes."""

import os
import shutil
import subprocess
import sys

from evalfarm.core.errors import SandboxRefused

_PACKAGES = {"bwrap": "bubblewrap", "slirp4netns": "slirp4netns"}


def find_program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise SandboxRefused(
        f"local sandboxes need {name}; install the package {_PACKAGES[name]}, or run `evalfarm doctor --fix`"
    )


def problem(*, network: bool = True) -> str | None:
    if sys.platform != "linux":
        return "local sandboxes need Linux; run a farm on Kubernetes, and name it with --server"
    from evalfarm_worker.sandboxes.local.bubblewrap import ISOLATION

    try:
        trial = [find_program("bwrap"), *ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
        if network:
            find_program("slirp4netns")
    except SandboxRefused as error:
        return str(error)
    result = subprocess.run([*trial, "/bin/sh", "-c", ":"], capture_output=True, text=True, errors="replace")
    if result.returncode:
        return (
            f"bubblewrap cannot make a sandbox here ({result.stderr.strip()}). It needs user namespaces: "
            "on Ubuntu, give bwrap an AppArmor profile that allows `userns`; "
            "in a container, run it with --privileged"
        )
    if network and not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        return (
            "local sandboxes reach the network through /dev/net/tun, which this user cannot open; "
            "run `sudo modprobe tun; sudo chmod 666 /dev/net/tun`, or give a container --device /dev/net/tun"
        )
    return None
