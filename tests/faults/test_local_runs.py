"""Faults of a run on a private farm."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.farm import EVALFARM, environment, needs, until
from tests.faults.gates import Gates
from tests.faults.watched import WatchedRun
from tests.processes import descendants

pytestmark = pytest.mark.slow


class LocalRig:
    """Each command's processes inherit a temporary folder that no other test uses."""

    host = "127.0.0.1"

    def __init__(self, temporary):
        self.temporary = temporary
        self.client_env = {"TMPDIR": temporary}

    def read(self, key):
        return (self.store / key).read_bytes()

    def keys(self, prefix):
        files = (path.relative_to(self.store).as_posix() for path in self.store.rglob("*") if path.is_file())
        return [key for key in files if key.startswith(prefix)]

    def sandboxes(self):
        return []


@pytest.fixture
def rig(tmp_path):
    needs("chromium")
    with tempfile.TemporaryDirectory() as temporary:  # short, for the sockets in it
        rig = LocalRig(Path(temporary))
        rig.store = tmp_path / "0/project/.evalfarm"
        yield rig


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def assert_no_record_is_half_written(store):
    documents = list(store.rglob("*.json"))
    assert documents
    for document in documents:
        json.loads(document.read_text())


@pytest.mark.parametrize("victims", ["the command", "the command and its farm"])
def test_a_killed_run_leaves_no_process_and_a_resume_finishes_it(rig, gates, run_until, victims):
    run = run_until("ending", "--concurrency", 2, runs=2)
    finished_marks = {int(mark, 16) for _, mark in gates.arrivals["ending"]}
    gates.hold("shooting")
    gates.open("ending")
    gates.await_arrivals("shooting", 4)
    family = descendants(run.process.pid)
    assert len(family) > 10
    for pid in [run.process.pid, *(family[:1] if "farm" in victims else [])]:
        os.kill(pid, signal.SIGKILL)
    until(lambda: not any(map(is_alive, family)), "every process of the run to end")
    assert_no_record_is_half_written(rig.store)
    run_id = run.id
    assert run.project.command("show", run_id, "--json").record["status"] == "interrupted"

    gates.open()
    run.start("--resume", run_id)
    record = run.finish().record
    assert (record["status"], record["counts"]) == (
        "complete",
        {"pass": 2, "fail": 2, "error": 0, "cancelled": 0},
    )
    assert finished_marks == {
        attempt["scores"]["mark"] for attempt in record["attempts"] if attempt["number"] == 1
    }
    assert len(list(rig.store.glob("runs/*/attempts/*/*"))) == 2, "only the failures that counted are kept"
    assert list(rig.temporary.iterdir()) == []


def test_two_runs_in_one_project_do_not_meet(rig, gates, run_until, tmp_path):
    first = run_until("working")
    second = WatchedRun.beside(first, tmp_path / "second")
    gates.await_arrivals("working", 4)
    refused = first.project.command("run", "--resume", first.id)
    assert (refused.code, "still going" in refused.stderr) == (2, True)
    assert [attempt["tries"] for run in (first, second) for attempt in run.finish_whole()] == [1] * 4
    assert len(gates.arrivals["working"]) == 4
    assert list(rig.temporary.iterdir()) == []


FULL_DISK = """
mount -t tmpfs -o size=8m tmpfs .evalfarm || exit
{ until [ -e fill ]; do sleep 0.1; done; head -c 9M /dev/zero > .evalfarm/filler; touch full; } 2>/dev/null &
EVALFARM_PATIENCE=3 "$0" run --tag shot > first.log 2>&1; echo $? > first.code
rm .evalfarm/filler
ls .evalfarm/partial > partial
"$0" run --resume latest --json
"""


def test_a_full_disk_is_named_and_a_resume_finishes_the_run(rig, tmp_path):
    needs("mount")
    root = shutil.copytree(Path(__file__).with_name("project"), tmp_path / "project")
    (root / "evalfarm.toml").touch()
    (root / ".evalfarm").mkdir()
    with Gates("127.0.0.1") as gates:
        (root / "gates.txt").write_text(gates.url)
        gates.hold("ending")
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", *user, "--mount", "sh", "-c", FULL_DISK, EVALFARM]
        with subprocess.Popen(
            command, cwd=root, env=environment(**rig.client_env), stdout=subprocess.PIPE
        ) as shell:
            gates.await_arrivals("ending", 2)
            (root / "fill").touch()
            until((root / "full").exists, "the disk to fill")
            gates.open()
            record = json.loads(shell.communicate()[0])
    assert (root / "first.code").read_text() == "3\n"
    assert "No space left on device" in (root / "first.log").read_text()
    assert (root / "partial").read_text() == ""
    assert record["counts"] == {"pass": 1, "fail": 1, "error": 0, "cancelled": 0}
