"""The user that commands run as, and the variables that they start with."""

import os
import sys

from evalfarm_guest import procfs, wire

#: The guest's exit code when the image has no such user.
NO_SUCH_USER = 67

_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def assume(user: str | None, scratch: str) -> dict[str, str]:
    """Becomes `user`, if there is one, and gives the variables for commands."""
    # Not os.environ, to which Python adds a locale of its own.
    variables = dict(os.fsdecode(item).partition("=")[::2] for item in procfs.variables("self"))
    if user:
        variables |= _become(user)
    if not os.access(variables.get("HOME", ""), os.W_OK):
        variables["HOME"] = f"{scratch}/home"
        os.makedirs(variables["HOME"], exist_ok=True)
    variables["PATH"] = f"{variables['HOME'].rstrip('/')}/.local/bin:{variables.get('PATH', _DEFAULT_PATH)}"
    if os.stat(wire.WORKSPACE).st_uid != os.getuid() and "GIT_CONFIG_COUNT" not in variables:
        # A pod's volume belongs to root, and git refuses a repository in another user's folder.
        variables |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "safe.directory",
            "GIT_CONFIG_VALUE_0": wire.WORKSPACE,
        }
    os.umask(0o022)
    os.chdir(wire.WORKSPACE)
    return variables


def _become(user: str) -> dict[str, str]:
    # The image's files are read directly: its name-service libraries do not fit the guest's own libc.
    known = {row[0]: row for row in _rows("/etc/passwd") if len(row) >= 6}
    if user == "root":
        known.setdefault(user, [user, "x", "0", "0", "", "/root"])
    if user not in known:
        print(f'the image has no user "{user}" in /etc/passwd', file=sys.stderr)
        sys.exit(NO_SUCH_USER)
    _, _, uid, gid, _, home, *_ = known[user]
    os.chown(wire.WORKSPACE, int(uid), int(gid))
    os.setgroups([int(row[2]) for row in _rows("/etc/group") if len(row) >= 4 and user in row[3].split(",")])
    os.setgid(int(gid))
    os.setuid(int(uid))
    return {"HOME": home, "USER": user}


def _rows(path: str) -> list[list[str]]:
    return [line.split(":") for line in os.fsdecode(procfs.read(path)).splitlines()]
