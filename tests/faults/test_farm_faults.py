"""Each test breaks the farm in mid-run. `finish_whole` checks what must hold after any fault."""

import os
import signal
import time

import pytest

from tests.farm import until

pytestmark = pytest.mark.slow

only_the_chart = pytest.mark.parametrize(
    "rig", [pytest.param("chart", marks=pytest.mark.cluster)], indirect=True
)


def tries(attempts):
    return [attempt["tries"] for attempt in attempts]


def causes(attempts):
    return [lost["cause"] for attempt in attempts for lost in attempt["abandoned"]]


def test_a_killed_workers_attempts_start_again(rig, run_until):
    run = run_until("ending")
    rig.crash("worker")
    attempts = run.finish_whole()
    assert (tries(attempts), causes(attempts)) == ([2, 2], ["worker_lost"] * 2)


def test_a_worker_paused_past_its_lease_changes_nothing_when_it_wakes(rig, gates, run_until):
    run = run_until("ending")
    late_marks = {int(mark, 16) for _, mark in gates.arrivals["ending"]}
    with rig.paused("worker"):
        gates.open()
        run.await_line("retry ", 2)
    attempts = run.finish_whole()
    assert tries(attempts) == [2, 2]
    assert not late_marks & {attempt["scores"]["mark"] for attempt in attempts}


def test_a_stopped_worker_hands_its_attempts_back_without_using_a_try(rig, run_until):
    run = run_until("working")
    rig.stop_workers()
    run.await_line("handed it back", 2)
    attempts = run.finish_whole()
    assert (tries(attempts), causes(attempts)) == ([1, 1], ["handed_back"] * 2)


@pytest.mark.parametrize("victim", ["node", "browser"])
def test_a_killed_capture_node_or_browser_costs_only_the_shot(rig, run_until, victim):
    run = run_until("shooting")
    rig.crash("capture-node") if victim == "node" else rig.kill_browsers()
    run.await_line("retrying page", 2)
    assert tries(run.finish_whole()) == [1, 1]


def test_a_journeys_form_is_never_submitted_twice_to_one_app(rig, run_until):
    run = run_until("shooting", tag="journey")
    rig.kill_browsers()
    run.await_line("retry ", 2)
    assert causes(run.finish_whole()) == ["journey_interrupted"] * 2


def test_the_client_carries_on_when_the_scheduler_is_killed(rig, gates, run_until):
    run = run_until("working", "--concurrency", 2, runs=2)
    rig.send("scheduler", signal.SIGSTOP)
    gates.open()
    gates.await_arrivals("ending", 2)
    rig.crash("scheduler")
    assert tries(run.finish_whole()) == [1] * 4


def test_the_client_carries_on_when_the_scheduler_is_killed_while_it_ends_the_run(rig, gates, run_until):
    run = run_until("ending")
    client, settled = rig.redis(), f"evalfarm:run:{run.id}:reports"
    (scheduler,) = rig.pids("scheduler")
    gates.open()
    while client.llen(settled) < 3:  # the preflight and both attempts; what follows is the ending
        assert run.process.poll() is None, "the run ended before it could be interrupted"
    os.kill(scheduler, signal.SIGSTOP)
    assert client.sismember("evalfarm:runs", run.id)
    rig.crash("scheduler")
    assert tries(run.finish_whole()) == [1, 1]


def test_the_client_carries_on_through_two_schedulers_at_once(rig, gates, run_until):
    run = run_until("working", "--concurrency", 2, runs=3)
    gates.hold("ending")
    gates.open("working")
    rig.replace_scheduler()
    assert tries(run.finish_whole()) == [1] * 6


def test_running_attempts_survive_a_restart_of_redis(rig, gates, run_until):
    run = run_until("working")
    rig.send("valkey", signal.SIGSTOP)
    gates.open()
    time.sleep(rig.lease + 1)
    rig.crash("valkey")
    assert tries(run.finish_whole()) == [1, 1]


def test_after_a_wipe_of_redis_finished_attempts_and_history_stand_and_the_run_completes(
    rig, gates, run_until
):
    earlier = run_until("working")
    earlier.finish_whole()
    gates.arrivals.clear()
    run = run_until("ending", "--concurrency", 2, runs=2)
    finished_marks = {int(mark, 16) for _, mark in gates.arrivals["ending"]}
    gates.hold("working")
    gates.open("ending")
    gates.await_arrivals("working", 4)
    rig.redis().flushall()
    attempts = run.finish_whole(lines_may_be_lost=True)
    assert finished_marks == {attempt["scores"]["mark"] for attempt in attempts if attempt["number"] == 1}
    assert run.project.command("show", earlier.id, "--json").record == earlier.finish().record


def test_no_attempt_is_lost_or_redone_while_s3_is_away(rig, gates, run_until):
    run = run_until("shooting", "--concurrency", 2, runs=2)
    with rig.storage_away():
        gates.open()
        time.sleep(20)
    assert tries(run.finish_whole()) == [1] * 4
    assert len(gates.arrivals["working"]) == 4


@only_the_chart
def test_a_command_runs_once_and_its_output_is_whole_when_every_route_is_cut(rig, gates, run_until):
    run = run_until("working")
    with rig.routes_cut() as cut:
        gates.open()
        time.sleep(4)
        assert (cut, gates.arrivals["shooting"]) == (2, [])
    assert tries(run.finish_whole()) == [1, 1]


@only_the_chart
def test_a_pod_that_is_deleted_or_evicted_gets_a_new_try(rig, gates, run_until):
    run = run_until("shooting")
    for pod, how in zip(rig.sandboxes(), ["delete", "evict"], strict=True):
        rig.remove_sandbox(pod, how)
    run.await_line("retry ", 2)
    assert causes(run.finish_whole()) == ["sandbox_lost"] * 2


@only_the_chart
def test_a_pod_that_is_deleted_on_every_try_is_an_error_after_three(rig, gates, run_until):
    run = run_until("working")
    for round_number in (1, 2, 3):
        gates.await_arrivals("working", 2 * round_number)
        for pod in rig.sandboxes():
            rig.remove_sandbox(pod)
    run.await_line("error ", 2)
    attempts = run.finish_whole(errors=2)
    assert (tries(attempts), {attempt["cause"] for attempt in attempts}) == ([3, 3], {"sandbox_lost"})


def test_an_undecodable_message_is_set_aside_and_strands_no_other(rig, run_until):
    run = run_until("working", "--concurrency", 1, waiting=1)
    client = rig.redis()
    for queue in ("evalfarm:queue:attempts", "evalfarm:queue:captures"):
        client.hset(f"{queue}.msgs", "garbage", b"\xc1")
        client.rpush(queue, "garbage")
        until(
            lambda queue=queue: client.hexists(f"{queue}.XQ.msgs", "garbage"), "the message to be set aside"
        )
    assert tries(run.finish_whole()) == [1, 1]


def test_cancelling_frees_the_sandboxes_and_a_resume_finishes_the_run(rig, gates, run_until):
    run = run_until("shooting")
    run.process.send_signal(signal.SIGINT)
    assert run.process.wait(120) == 130
    until(lambda: not rig.sandboxes(), "the sandboxes to go")
    run.start("--resume", run.id)
    assert tries(run.finish_whole()) == [1, 1]
