"""What the kernel tells about the sandbox's processes and memory."""

import os

_EVENTS = "/sys/fs/cgroup/memory.events"
_VERSION_1 = "/sys/fs/cgroup/memory/memory"


def read(path: str) -> bytes:
    """A file's content; nothing when it is gone or closed to us, as a process's can be at any moment."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def variables(pid: int | str) -> list[bytes]:
    return [item for item in read(f"/proc/{pid}/environ").split(b"\0") if item]


def others() -> list[int]:
    """Every process but the guest."""
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def family(leader: int, mark: bytes) -> set[int]:
    """The living processes in a leader's session or with its mark among their variables, and theirs."""
    members: list[int] = []
    children: dict[int, list[int]] = {}
    for pid in others():
        status = read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        if not status or status[0] == b"Z":
            continue
        if int(status[3]) == leader or mark in variables(pid):
            members.append(pid)
        else:
            children.setdefault(int(status[1]), []).append(pid)
    for pid in members:
        members += children.pop(pid, [])
    return set(members)


def log_files() -> dict[str, str]:
    """The files that living processes have as their output: each one's name, and a path that opens it."""
    found: dict[str, str] = {}
    for link in (f"/proc/{pid}/fd/{fd}" for pid in others() for fd in (1, 2)):
        try:
            if os.path.isfile(link):
                found.setdefault(os.readlink(link), link)
        except OSError:
            continue
    return found


def killed_for_memory() -> bool:
    """Whether the kernel has killed a process for want of memory, the sandbox's or the node's."""
    return bool((_counters(_EVENTS) or _counters(f"{_VERSION_1}.oom_control")).get(b"oom_kill"))


def out_of_memory() -> bool:
    """Whether a process has been killed for passing the sandbox's own limit, as opposed to the node's."""
    if not killed_for_memory():
        return False
    if events := _counters(_EVENTS):
        return bool(events.get(b"oom"))
    return int(read(f"{_VERSION_1}.max_usage_in_bytes")) >= 0.95 * int(read(f"{_VERSION_1}.limit_in_bytes"))


def _counters(path: str) -> dict[bytes, int]:
    return {name: int(number) for name, number in map(bytes.split, read(path).splitlines())}
