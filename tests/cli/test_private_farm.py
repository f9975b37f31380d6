import os
import re
import shutil
import signal
import stat
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from tests.cli.samples import TRIVIAL, evals, gated, read_until, run_id
from tests.farm import free_port, until
from tests.processes import descendants, is_alive


@pytest.fixture
def temporary(project):
    """The commands' TMPDIR. It is short, since sockets go there."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        project.env["TMPDIR"] = folder
        yield Path(folder)


def test_ctrl_c_cancels_and_leaves_no_process_or_folder(project, temporary, tmp_path):
    with project.write(gated(tmp_path / "never")).start("run", process_group=0) as process:
        read_until(process.stdout, "waiting")
        started = descendants(process.pid)
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in temporary.iterdir()] == [0o700]
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate()
    assert (process.returncode, "was cancelled" in stdout, stderr) == (130, True, "")
    assert list(temporary.iterdir()) == []
    until(lambda: not any(map(is_alive, started)), "the farm's processes to end")


def test_after_kill_9_of_the_command_the_farm_cleans_up_and_resume_finishes(project, temporary, tmp_path):
    with project.write(gated(tmp_path / "gate")).start("run") as process:
        run = run_id(read_until(process.stdout, "waiting", "pass  quick"))
        started = descendants(process.pid)
        process.kill()
    assert len(started) >= 4
    until(lambda: not any(map(is_alive, started)), "the farm's processes to end")
    assert list(temporary.iterdir()) == []

    (tmp_path / "gate").touch()
    resumed = project.run("--resume", run)
    assert (resumed.code, resumed.record["counts"]["pass"]) == (0, 2)


def test_what_a_killed_farm_left_is_cleared_by_the_next_and_its_run_can_be_cancelled(
    project, temporary, tmp_path
):
    with project.write(gated(tmp_path / "never")).start("run") as process:
        run = run_id(read_until(process.stdout, "waiting", "pass  quick"))
        started = descendants(process.pid)
        process.send_signal(signal.SIGSTOP)
        os.kill(started[0], signal.SIGKILL)
        process.kill()
    until(lambda: not any(map(is_alive, started)), "the farm's processes to end")
    assert len(list(temporary.iterdir())) == 1

    assert "interrupted" in project.command("runs").stdout
    assert list(temporary.iterdir()) == []
    assert project.command("cancel", run).output == f"Run {run} is cancelled: 1 passed, 1 cancelled.\n"


def test_concurrency_above_the_default_slots_is_honoured_and_a_shared_farms_variables_are_not(
    project, tmp_path
):
    (arrivals := tmp_path / "arrivals").mkdir()
    source = f"""
        import asyncio, os

        @evaluate("together", runs=9, timeout=120)
        async def together(c):
            os.mkdir(f"{arrivals}/{{c.attempt.number}}")
            while len(os.listdir("{arrivals}")) < 9:
                await asyncio.sleep(0.05)
    """
    shared = {"EVALFARM_TOKEN": "t", "EVALFARM_READ_ONLY": 1, "EVALFARM_STORE": tmp_path / "elsewhere"}
    result = project.write(evals(source)).command("run", "--concurrency", 9, env=shared)
    assert (result.code, result.stderr) == (0, "")
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("env", "code", "message"),
    [({"EVALFARM_SLOTS": "many"}, 2, "EVALFARM_SLOTS"), ({"PATH": "/nowhere"}, 3, "evalfarm doctor --fix")],
)
def test_a_farm_that_cannot_start_says_why(project, temporary, env, code, message):
    result = project.write(evals(TRIVIAL)).command("run", env=env)
    assert (result.code, message in result.stderr, "Traceback" in result.stderr) == (code, True, False)
    assert list(temporary.iterdir()) == []


def test_serve_is_a_whole_farm_that_keeps_history_in_the_project_and_cleans_up(project, temporary):
    port = free_port()
    with project.write(evals(TRIVIAL)).start("serve", "--port", port, "--token", "t") as farm:
        try:
            read_until(farm.stdout, f"ready at http://127.0.0.1:{port}")
            started = descendants(farm.pid)
            result = project.run("--server", f"http://127.0.0.1:{port}", "--token", "t")
            second = project.command("serve", "--port", free_port())
        finally:
            farm.terminate()
            farm.communicate()
    assert (result.code, farm.returncode) == (0, 0)
    assert (second.code, "another `evalfarm serve`" in second.stderr) == (2, True)
    assert (project.root / ".evalfarm/.gitignore").exists()
    assert (project.root / ".evalfarm/runs" / result.record["id"] / "run.json").exists()
    assert (list(temporary.iterdir()), any(map(is_alive, started))) == ([], False)


def test_the_studio_opens_with_a_made_up_token_in_its_address(project, temporary, tmp_path):
    with project.start("studio", env={"BROWSER": f"{shutil.which('echo')} opened %s"}) as studio:
        try:
            url = re.search(r"opened (\S+)", read_until(studio.stdout, "opened"))[1]
            with urllib.request.build_opener(urllib.request.HTTPCookieProcessor).open(url) as page:
                assert "sign-in" not in page.url
            with pytest.raises(urllib.error.HTTPError, match="401"):
                urllib.request.urlopen(url.partition("/sign-in")[0] + "/api/runs")
        finally:
            studio.terminate()
            studio.communicate()
    assert (studio.returncode, list(temporary.iterdir())) == (0, [])


def test_when_its_farm_is_killed_the_command_exits_3_and_cleans_up(project, temporary, tmp_path):
    with project.write(gated(tmp_path / "never")).start("run") as process:
        run = run_id(read_until(process.stdout, "waiting"))
        os.kill(descendants(process.pid)[0], signal.SIGKILL)
        _, stderr = process.communicate()
    assert (process.returncode, f"evalfarm run --resume {run}" in stderr) == (3, True)
    assert list(temporary.iterdir()) == []
