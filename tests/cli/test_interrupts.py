"""Stopping, leaving and rejoining a run on a shared farm."""

import json
import signal

import pytest

from tests.cli.samples import gated, read_until, run_id
from tests.farm import Farm


@pytest.fixture
def gate(tmp_path):
    yield tmp_path / "gate"
    (tmp_path / "gate").touch()


def outcomes(record):
    return {attempt["eval"]: attempt["outcome"] for attempt in record["attempts"]}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_run_keeps_finished_attempts_and_exits_130(remote_project, gate, number):
    with remote_project.write(gated(gate)).start("run", "--json") as process:
        read_until(process.stderr, "waiting", "pass  quick")
        process.send_signal(number)
        record = json.loads(process.communicate()[0])
    assert (process.returncode, record["status"]) == (130, "cancelled")
    assert outcomes(record) == {"quick": "pass", "slow": "cancelled"}


def test_a_detached_run_can_be_attached_cancelled_and_resumed_with_its_own_bundle(remote_project, gate, farm):
    started = remote_project.write(gated(gate)).command("run", "--detach")
    run = run_id(started.stdout)
    assert started.code == 0

    with remote_project.start("attach", run[:8]) as watcher:
        read_until(watcher.stdout, "waiting", "pass  quick")
        watcher.send_signal(signal.SIGINT)
        assert f"run {run} goes on" in watcher.communicate()[1]
    assert (watcher.returncode, farm.get(f"/api/runs/{run}")["status"]) == (130, "running")

    cancelled = remote_project.command("cancel", "latest")
    assert (cancelled.code, cancelled.stdout) == (0, f"Run {run} is cancelled: 1 passed, 1 cancelled.\n")
    kept = farm.get(f"/api/runs/{run}")["attempts"][0]

    gate.touch()
    resumed = remote_project.write({"evals/a_eval.py": "broken("}).run("--resume", "latest")
    assert (resumed.code, resumed.record["id"]) == (0, run)
    assert resumed.attempt("quick") == kept
    assert resumed.stderr.count("pass  slow") == 1


def test_the_client_waits_for_a_worker_rides_out_a_restart_and_a_second_signal_leaves_at_once(
    project, gate, tmp_path
):
    with Farm(tmp_path, ["scheduler"]) as farm:
        project.write(gated(gate)).env.update(farm.client_env)
        with project.start("run") as patient, project.start("run") as impatient:
            read_until(patient.stdout, "farm │ waiting for a worker")
            farm.add("worker")
            before = read_until(patient.stdout, "│ waiting\n", "pass  quick")
            read_until(impatient.stdout, "│ waiting\n")
            (scheduler,) = farm.services["scheduler"]
            scheduler.stop()

            impatient.send_signal(signal.SIGINT)
            read_until(impatient.stdout, "Cancelling")
            impatient.send_signal(signal.SIGINT)
            assert "may still be going" in impatient.communicate()[1]
            assert impatient.returncode == 130

            gate.touch()
            scheduler.start()
            output = before + patient.stdout.read()
    assert patient.returncode == 0
    assert [output.count(line) for line in ("│ waiting\n", "│ released", "pass  quick", "pass  slow")] == [
        1
    ] * 4
