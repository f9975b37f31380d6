"""What a local sandbox can and cannot see of the machine, and what it leaves there."""

import asyncio
import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgpack
import pytest

import evalfarm_guest
from evalfarm.core.errors import SandboxLost, SandboxRefused
from evalfarm.core.plan import EnvironmentSpec
from evalfarm.core.routes import DialFailed
from evalfarm.core.tasks import cancel
from evalfarm_guest import wire
from evalfarm_worker.sandboxes import local_sandbox_problem
from evalfarm_worker.sandboxes.local import view
from evalfarm_worker.sandboxes.local.view import survey
from evalfarm_worker.sandboxes.sandbox import Tokens
from tests.farm import REPOSITORY, environment, needs, until
from tests.processes import descendants, is_alive
from tests.sandboxes.rig import eventually, open_site


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Where this test's sandboxes have their folders."""
    needs("bwrap")
    needs("slirp4netns")
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def offspring():
    return set(descendants(os.getpid()))


def descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


async def test_a_sandbox_sees_toolchains_and_authorities_but_no_more_of_the_home(tmp_path):
    home = tmp_path / "home"
    node = home / ".nvm/versions/node/v22"
    program(node / "bin/by-nvm", 'exec "$NVM_DIR/versions/node/v22/lib/real"')
    program(node / "lib/real", "echo nvm")
    program(home / ".pyenv/shims/by-pyenv", 'exec "$PYENV_ROOT/libexec/real"')
    program(home / ".pyenv/libexec/real", 'echo pyenv; ls "$PYENV_ROOT/pyenv.d/exec"')
    program(home / ".pyenv/pyenv.d/exec/pip-rehash.bash", "")
    program(home / ".cargo/bin/by-cargo", "echo cargo")
    private = [home / ".ssh/id_ed25519", home / ".cargo/credentials.toml", home / "project/.venv/bin/tool"]
    for path in (*private, home / "project/.venv/pyvenv.cfg"):
        program(path, "")
    (home / "company.pem").write_text("authority")
    path = [
        node / "bin",
        home / ".pyenv/shims",
        home / ".cargo/bin",
        home / "project/.venv/bin",
        home,
        "/usr/bin",
    ]
    environ = {
        "HOME": home,
        "PATH": ":".join(map(str, path)),
        "PIP_CERT": home / "company.pem",
        "MY_KEY": "mine",
    }
    async with open_site(environ) as site, site.start() as rig:
        assert await rig.output("by-nvm; by-pyenv; by-cargo; cat $PIP_CERT") == "nvm\npyenv\ncargo\nauthority"
        for hidden in (*private, REPOSITORY / "pyproject.toml"):
            assert not await rig.run(f"test -e {hidden}")
        for folder in (node / "bin", "/usr/bin", "/etc"):
            assert "Read-only" in (await rig.run(f"touch {folder}/new")).stderr
        assert "MY_KEY" not in await rig.output("cat /proc/*/environ")


def test_a_project_that_lies_among_the_machines_programs_is_covered():
    mounts = survey(
        {"HOME": "/home/me", "PATH": "/usr/bin"}, [Path("/usr/src"), Path("/usr"), Path("/")]
    ).mounts
    covered = [mount[1] for mount in mounts if mount[0] == "--tmpfs"]
    assert [each for each in covered if not each.startswith(("/etc/", "/opt/"))] == ["/usr/src"]


async def test_of_opt_a_sandbox_sees_only_what_path_leads_into(tmp_path, monkeypatch):
    opt, links = tmp_path / "opt", tmp_path / "links/bin"
    monkeypatch.setattr(view, "_OPT", opt)
    monkeypatch.setattr(view, "_SYSTEM", [*view._SYSTEM, opt])
    program(opt / "go-1.2/bin/by-path", f"cat {opt}/go/VERSION")
    (opt / "go-1.2/VERSION").write_text("1.2\n")
    (opt / "go").symlink_to(opt / "go-1.2")
    program(opt / "yarn/cli", "echo yarn")
    links.mkdir(parents=True)
    (links / "by-link").symlink_to(opt / "yarn/cli")
    for path in (opt / "shop/.env", opt / "keys.env"):
        program(path, "KEY=theirs")
    async with open_site({"PATH": f"{opt}/go/bin:{links}:/usr/bin"}) as site, site.start() as rig:
        assert await rig.output("by-path; by-link") == "1.2\nyarn\n"
        assert not (await rig.run(f"cat {opt}/shop/.env {opt}/keys.env")).stdout


async def test_a_sandbox_has_no_privileges_and_none_of_roots_files():
    async with open_site() as site, site.start() as rig:
        status = await rig.output("grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status")
        assert [int(line.split()[1], 16) for line in status.splitlines()] == [0, 0, 1]
        assert not (await rig.run("cat /etc/shadow")).stdout


async def test_the_machines_loopback_is_out_of_reach_and_no_network_means_no_way_out():
    with socket.create_server(("127.0.0.1", 0)) as mine:
        port = mine.getsockname()[1]
        async with open_site() as site, site.start() as connected, site.start(network="none") as alone:
            for host in ("localhost", "10.0.2.2"):  # The second is slirp4netns' name for this machine.
                with pytest.raises(DialFailed):
                    await connected.routes.dial(connected.sandbox.relay, host, port)
            assert "tap0\t00000000" in await connected.output("cat /proc/net/route")
            assert "tap0" not in await alone.output("cat /proc/net/dev")


async def test_the_relay_finds_a_server_that_listens_only_on_the_other_loopback():
    async with open_site() as site, site.start(files={"index.html": b"six"}) as rig:
        _, port = await rig.serve("python3 -m http.server --bind ::1 $PORT")
        assert await rig.get(port) == b"six"


async def test_a_sandbox_leaves_no_process_folder_or_descriptor(temporary):
    async with open_site() as site:
        before = offspring(), descriptors()
        async with site.start(setup=["setsid sleep 600 &", "mkdir -p a/b; chmod 0 a"]):
            started = offspring() - before[0]
        assert len(started) >= 4 and not any(map(is_alive, started))
        assert not list(temporary.iterdir())

        async def closed():
            return descriptors() <= before[1]

        await eventually(closed)


def processes_naming(folder):
    """Orphans too, which are nobody's descendants."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if any(bytes(folder) in (process / name).read_bytes() for name in ("cmdline", "mountinfo")):
                found.append(process.name)
    return found


async def test_a_start_that_is_cancelled_at_any_moment_leaves_nothing(temporary):
    before = offspring()
    async with open_site() as site:
        for milliseconds in (0, 1, 2, 4, 8, 16, 24, 32, 48, 64):
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(milliseconds / 1000), site.start():
                    await asyncio.Future()
    assert not list(temporary.iterdir())
    assert not any(map(is_alive, offspring() - before))


async def test_a_start_that_is_cancelled_while_bubblewrap_forks_leaves_no_orphan(temporary):
    async def start(site):
        async with site.start():
            await asyncio.Future()

    async with open_site() as site:
        for steps, milliseconds in itertools.product((2, 4), range(6)):
            starting = asyncio.create_task(start(site))
            for _ in range(steps):
                await asyncio.sleep(0)
            time.sleep(milliseconds / 1000)
            await cancel(starting)
    assert not processes_naming(temporary)


async def test_a_killed_worker_takes_its_sandboxes_along_and_the_next_removes_their_folders(temporary):
    script = (
        "import asyncio; from tests.sandboxes.rig import open_site\n"
        "async def main():\n"
        "    async with open_site() as site, site.start(setup=['sleep 600 &']):\n"
        "        print(flush=True); await asyncio.Future()\n"
        "asyncio.run(main())"
    )
    async with open_site() as site, site.start(files={"kept": b"in use"}) as neighbour:
        env = environment(TMPDIR=temporary)
        with subprocess.Popen(
            [sys.executable, "-c", script], cwd=REPOSITORY, env=env, stdout=subprocess.PIPE
        ) as worker:
            worker.stdout.readline()
            started = descendants(worker.pid)
            worker.kill()
        assert len(started) >= 4
        until(lambda: not any(map(is_alive, started)), "the sandbox's processes to end")

        async def one_is_left():
            return len(list(temporary.iterdir())) == 1

        assert not await one_is_left()
        async with open_site():
            await eventually(one_is_left)
        assert await neighbour.output("cat kept") == "in use"


async def test_a_sandbox_that_is_killed_from_outside_is_lost():
    before = offspring()
    async with open_site() as site, site.start(network="none") as rig:
        for pid in offspring() - before:
            with contextlib.suppress(ProcessLookupError):  # it died with one that was killed before it
                os.kill(pid, signal.SIGKILL)
        for ask in (lambda: rig.run("true"), rig.sandbox.verify, rig.sandbox.lost):
            with pytest.raises(SandboxLost):
                await ask()


async def test_a_guest_that_hears_from_no_worker_exits(monkeypatch):
    options = Tokens.guest_options.fget
    monkeypatch.setattr(Tokens, "guest_options", property(lambda tokens: [*options(tokens), "idle=1"]))
    with pytest.raises(SandboxLost, match="no worker was attached for 1 s"):
        async with open_site() as site, site.start(network="none") as rig:
            await rig.sandbox.lost()


async def test_a_guest_of_another_version_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr(wire, "VERSION", 0)
    with pytest.raises(SandboxRefused, match="EVALFARM_GUEST_IMAGE"):
        async with open_site() as site, site.start():
            pass


async def test_what_local_sandboxes_ignore_is_said():
    async with open_site() as site:
        assert site.sandboxes.notes(EnvironmentSpec(name="plain")) == []
        (note,) = site.sandboxes.notes(EnvironmentSpec(name="web", image="node:22", memory="1Gi"))
    assert '"web" sets image, memory' in note


async def test_a_machine_that_cannot_make_sandboxes_says_why(tmp_path, monkeypatch):
    assert local_sandbox_problem() is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install the package bubblewrap" in local_sandbox_problem()
    program(tmp_path / "bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    with pytest.raises(SandboxRefused, match=r"No permissions to create new namespace.*user namespaces"):
        async with open_site() as site, site.start():
            pass


def test_an_ordinary_user_can_have_sandboxes():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        (shared := Path(name)).chmod(0o755)
        (temporary := shared / "temporary").mkdir()
        temporary.chmod(0o777)
        for package in (evalfarm_guest, msgpack):
            shutil.copytree(package.__path__[0], shared / package.__name__)
        env = environment(
            PYTHONPATH=f"{shared}:{REPOSITORY}", TMPDIR=temporary, PATH="/usr/bin:/bin", HOME=shared
        )
        command = [sys.executable, "-m", "tests.sandboxes.ordinary_user"]
        alone, connected = subprocess.check_output(command, env=env, cwd=shared, text=True).splitlines()
        assert not list(temporary.iterdir())
    assert alone == "evalfarm 0"
    if Path("/dev/net/tun").stat().st_mode & 0o006 == 0o006:
        assert connected == "evalfarm 1"
    else:
        assert connected.startswith("refused: slirp4netns") and "chmod 666 /dev/net/tun" in connected
