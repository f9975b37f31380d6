from datetime import UTC, datetime

import pytest

from evalfarm.core.api import Capacity
from evalfarm.core.jobs import PREFLIGHT, Preflight, Report
from evalfarm.core.ledger.lead import Ending
from evalfarm.usage import Usage
from evalfarm_scheduler.dispatch.agenda import Agenda
from evalfarm_scheduler.dispatch.progress import Progress
from evalfarm_scheduler.dispatch.turns import take_turns, why_waiting
from evalfarm_scheduler.dispatch.waits import Waits
from evalfarm_scheduler.resumption import carry_over
from tests.scheduler.plans import agenda, attempt_report, end, spec


def drive(run, ending=lambda job: {}, slots=1):
    """Runs to the end. Gives the jobs in the order that they started, and the record."""
    started = []
    while not run.ending:
        for job in take_turns([run], slots, {}):
            started.append(job.id)
            end(run, job.id, **ending(job.id))
    return started, run.progress.record(run.ending, datetime.now(UTC))


def test_a_new_run_gets_the_next_free_slot_ahead_of_ten_thousand():
    sweep = agenda(spec(runs=10_000))
    take_turns([sweep], 8, {})
    check = agenda(spec(runs=4))
    end(sweep, "1-1")
    assert [job.run for job in take_turns([sweep, check], 1, {})] == [check.id]


def test_runs_alternate_on_a_farm_of_one_slot():
    runs = {run.id: run for run in (agenda(spec(runs=9)), agenda(spec(runs=9)))}
    order = []
    for _ in range(6):
        (job,) = take_turns(list(runs.values()), 1, {})
        order.append(job.run)
        end(runs[job.run], job.id)
    assert order == list(runs) * 3


def test_concurrency_caps_a_run_and_leaves_the_slots_to_others():
    capped, other = agenda(spec(runs=9), concurrency=2), agenda(spec(runs=9))
    take_turns([capped, other], 8, {})
    assert (len(capped.in_flight), len(other.in_flight)) == (2, 6)


def test_an_agents_limit_holds_across_runs_and_blocks_no_other_agent():
    runs = [agenda(spec(runs=5, agents=["scarce", "plenty"])) for _ in range(2)]
    take_turns(runs, 100, {"scarce": 3})
    assert runs[0].load + runs[1].load == {"scarce": 3, "plenty": 10}


def test_a_run_that_waits_is_told_why_once_the_wait_has_lasted():
    busy, capped, queued = agenda(spec(agents=["scarce"])), agenda(spec(agents=["scarce"])), agenda(spec())
    runs, limits = [busy, capped, queued], {"scarce": 1}
    take_turns(runs, 1, limits)
    reasons = why_waiting(runs, Capacity(count=1, slots=1, busy=1, queued=0), limits)
    assert reasons.keys() == {capped.id, queued.id}
    assert "at most 1 of scarce" in reasons[capped.id]
    assert "waiting for a free slot" in reasons[queued.id]
    waits = Waits()
    assert [waits.news(reasons, now) for now in (0, 1, 3, 9)] == [[], [], list(reasons.items()), []]


def test_arms_and_agents_are_interleaved():
    started, _ = drive(agenda(spec(runs=2, agents=["a", "b"], images=["x", "y"])))
    assert started == ["1-1", "2-1", "3-1", "4-1", "1-2", "2-2", "3-2", "4-2"]


@pytest.mark.parametrize(
    ("ending", "outcome", "tries"),
    [
        ({"lost": True}, "error", 3),
        ({"cause": "sandbox_lost"}, "error", 3),
        ({"cause": "setup_failed"}, "error", 1),
        ({"cause": "check"}, "fail", 1),
    ],
)
def test_only_farm_faults_are_tried_again_and_every_try_is_paid_for(ending, outcome, tries):
    started, record = drive(agenda(spec()), lambda job: {**ending, "cost": 1})
    (attempt,) = record.attempts
    assert (attempt.outcome, attempt.tries, len(started)) == (outcome, tries, tries)
    assert record.usage.cost == attempt.spent.cost == tries


def test_ten_errors_in_a_row_stop_only_the_attempts_that_share_the_cause():
    run = agenda(spec("one", runs=30, images=["gone", "fine"]), spec("two", runs=30, images=["gone"]))
    started, record = drive(run, lambda job: {} if job.startswith("2-") else {"cause": "image_missing"})
    assert len(started) == 10 + 30
    assert record.counts == {"pass": 30, "fail": 0, "error": 60, "cancelled": 0}
    assert record.status == "complete"
    assert record.attempts[-1].reason == "not started, after 10 errors in a row: image_missing"


def test_an_agent_that_cannot_be_installed_stops_no_other_agent():
    run = agenda(spec("one", runs=30, agents=["broken"]), spec("two", runs=30, agents=["slow"]))
    for job in take_turns([run], 20, {}):
        if job.id.startswith("1-"):
            end(run, job.id, "setup_failed")
    assert {job.id.partition("-")[0] for job in take_turns([run], 100, {})} == {"2"}


def test_environments_that_differ_only_in_their_files_do_not_share_a_failed_setup():
    tasks = [spec(f"task {n}", environment_hashes={"default": f"files {n}"}) for n in range(12)]
    _, record = drive(agenda(*tasks), lambda job: {} if job == "12-1" else {"cause": "setup_failed"})
    assert record.attempts[-1].outcome == "pass"


def test_a_cause_that_only_a_newer_worker_knows_is_an_error_like_any_other():
    run = agenda(spec())
    (job,) = take_turns([run], 1, {})
    report = attempt_report(run.progress.cells, job.id, "t", "internal")
    report = report.model_copy(update={"attempt": report.attempt.model_copy(update={"cause": "novel"})})
    run.progress.apply(run.progress.rule(Ending(run.id, job.id, "t", Usage(), report), None))
    assert run.progress.attempts[job.id].outcome == "error"


def test_a_result_between_errors_keeps_the_attempts_coming():
    started, _ = drive(
        agenda(spec(runs=40)), lambda job: {} if job.endswith("9") else {"cause": "eval_crashed"}
    )
    assert len(started) == 40


def test_a_spent_budget_starts_nothing_more():
    started, record = drive(agenda(spec(runs=20), max_cost=1), lambda job: {"cost": 0.1})
    assert (len(started), record.status, record.counts["cancelled"]) == (10, "budget", 10)


def test_a_run_that_spends_its_budget_on_its_last_attempt_is_complete():
    _, record = drive(agenda(spec(runs=2), max_cost=2), lambda job: {"cost": 1})
    assert record.status == "complete"


def test_a_resumed_run_redoes_only_errors_and_unfinished_attempts_and_remembers_their_cost():
    first = agenda(spec(runs=5), max_cost=3)
    causes = {"1-2": "check", "1-3": "setup_failed"}
    _, before = drive(first, lambda job: {"cause": causes.get(job), "cost": 1})

    order = first.progress.order.model_copy(update={"round": 2, "options": type(before.options)()})
    progress = Progress(order, first.progress.plan)
    for report in [*carry_over(before), Report(job=PREFLIGHT, try_id="p", preflight=Preflight())]:
        progress.apply(report)
    started, after = drive(Agenda(progress), lambda job: {"cost": 1})

    assert started == ["1-3", "1-4", "1-5"]
    assert after.attempts[:2] == before.attempts[:2]
    assert (after.attempts[2].tries, after.attempts[2].spent.cost, after.usage.cost) == (1, 2, 6)
