"""Starting and resuming runs, when requests are repeated and documents are damaged."""

import asyncio
import json

import pytest

from evalfarm.core.ledger.link import open_link
from evalfarm.core.settings import Settings
from evalfarm_scheduler.admission import Admission
from tests.cli.samples import TRIVIAL, evals, gated, read_until, run_id
from tests.farm import Farm, until


def test_a_resume_that_is_sent_twice_opens_one_round(remote_project, farm, tmp_path):
    run = run_id(remote_project.write(gated(tmp_path / "gate")).command("run", "--detach").stdout)
    remote_project.command("cancel", run)

    def resume(after):
        return farm.request("POST", f"/api/runs/{run}/resume", {"after_round": after})[0]

    assert [resume(1), resume(1), resume(2)] == [202, 202, 409]
    (tmp_path / "gate").touch()
    until(lambda: farm.get(f"/api/runs/{run}")["status"] == "complete")
    assert (resume(1), farm.get(f"/api/runs/{run}")["round"]) == (202, 2)


def test_resuming_a_run_with_nothing_to_redo_leaves_it_as_it_is(remote_project):
    source = "@evaluate('paid', agent=agents.Command('true', cost=1))\nasync def e(c): await c.send('')"
    first = remote_project.write(evals(source)).run("--max-cost", 1)
    again = remote_project.run("--resume", "latest")
    assert (first.code, again.code, again.record) == (0, 0, first.record)


def test_a_damaged_order_or_plan_holds_up_no_other_run(project, tmp_path):
    order = {"id": "b" * 12, "project": "project", "created_at": "2020-01-01T00:00:00Z"}
    (orders := tmp_path / "store/open").mkdir(parents=True)
    (orders / f"{'a' * 12}.json").write_text('{"format": 2}')
    (orders / f"{'b' * 12}.json").write_text(json.dumps(order))
    with Farm(tmp_path, ["scheduler", "worker"]) as farm:
        listed = project.command("runs", env=farm.client_env)
        assert listed.code == 0, listed.output
        assert project.write(evals(TRIVIAL)).command("run", env=farm.client_env).code == 0
        assert "starts afresh" not in farm.services["scheduler"][0].output()


@pytest.mark.parametrize("in_a_folder", [True, False])
async def test_two_schedulers_of_one_store_take_turns_to_admit_and_to_prune(redis, tmp_path, in_a_folder):
    steps = []

    async def work(name):
        async with open_link(Settings(redis_url=redis.url, farm_id="admission")) as link:
            for _ in range(3):
                async with Admission(link, tmp_path if in_a_folder else None).held():
                    steps.append(name)
                    await asyncio.sleep(0.02)
                    steps.append(name)

    await asyncio.gather(work("prune"), work("start"))
    assert (len(steps), steps[::2]) == (12, steps[1::2])


def test_a_run_with_no_pass_or_failure_is_nothing_to_compare_with(remote_project):
    assert remote_project.write(evals("@evaluate('e')\nasync def e(c): 1 / 0")).command("run").code == 3
    result = remote_project.command("run", "--against", "latest")
    assert (result.code, "no attempt that passed or failed" in result.stderr) == (2, True), result.output


def test_a_read_only_scheduler_shows_another_farms_run_and_does_not_take_it_up(
    remote_project, farm, tmp_path
):
    run = run_id(remote_project.write(gated(tmp_path / "gate")).command("run", "--detach").stdout)
    with Farm(tmp_path, ["scheduler"], {"EVALFARM_READ_ONLY": "1", "EVALFARM_STORE": farm.store}) as viewer:
        with remote_project.start("attach", run, env=viewer.client_env) as watcher:
            read_until(watcher.stdout, "pass  quick")
            (tmp_path / "gate").touch()
            try:
                assert "pass  slow" in watcher.communicate(timeout=90)[0]
            finally:
                watcher.kill()
        assert (watcher.returncode, viewer.redis.client().keys("*:run:*")) == (0, [])
