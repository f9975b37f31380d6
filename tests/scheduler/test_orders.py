"""Starting and resuming runs, when requests are repeated and documents are damaged."""

import json

from tests.cli.samples import TRIVIAL, evals, gated, run_id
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
