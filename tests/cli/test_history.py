"""A pushed project's nightly sweeps, through the commands."""

import json
import shutil

import pytest

from tests.cli.samples import TRIVIAL, evals
from tests.farm import Project

NAME = "équipe / shop?"


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory, farm):
    """A folder with no checkout, a sweep that passes, and one that regresses with no edit."""
    folder = tmp_path_factory.mktemp("sweeps")
    source = f"""
        import os

        @evaluate("weather")
        async def weather(c):
            assert not os.path.exists("{folder}/storm")
    """
    toml = f'name = "{NAME}"\n[profiles.nightly]\nruns = 5'
    checkout = Project(folder / "checkout", {"evalfarm.toml": toml, **evals(source)}, farm.client_env)
    assert "Profiles: nightly" in checkout.command("push").stdout
    shutil.rmtree(checkout.root)
    anywhere = Project(folder / "anywhere", env=farm.client_env)
    sweep = ("run", "--json", "--project", NAME, "--profile", "nightly", "--against", "previous")
    first = anywhere.command(*sweep)
    (folder / "storm").touch()
    second = anywhere.command(*sweep)
    return anywhere.write({"evalfarm.toml": toml}), first, second


def test_a_pushed_project_runs_with_no_checkout_and_the_first_sweep_has_nothing_to_compare_with(sweeps):
    _, first, _ = sweeps
    assert (first.code, first.record["counts"]["pass"], first.record["profile"]) == (0, 5, "nightly")
    assert "local files do not apply" in first.stderr
    assert "no earlier run to compare with" in first.stderr


def test_a_regression_exits_1_from_run_and_from_compare(sweeps):
    project, first, second = sweeps
    compared = project.command("compare", first.record["id"][:8], "latest")
    assert (second.code, compared.code) == (1, 1)
    assert f"Against run {first.record['id']}: regressed" in compared.stdout
    assert compared.stdout in second.stderr


def test_a_regressed_run_can_be_accepted_as_the_reference_and_runs_lists_it_first(sweeps):
    project, first, second = sweeps
    assert project.command("approve", "latest", "--as-reference").code == 0
    _, newest, oldest = (line.split() for line in project.command("runs").stdout.splitlines())
    assert (newest[0], newest[3:5]) == (second.record["id"], ["reference", "0/5"])
    assert (oldest[0], oldest[3:5]) == (first.record["id"], ["complete", "5/5"])


def test_an_unknown_run_or_profile_and_an_age_with_no_unit_exit_2(sweeps):
    project, _, _ = sweeps
    results = [
        project.command("show", "zzz"),
        project.command("run", "--project", NAME, "--profile", "weekly"),
        project.command("prune", "--older-than", "30"),
    ]
    assert [result.code for result in results] == [2, 2, 2]
    assert ["zzz" in results[0].stderr, "nightly" in results[1].stderr, "30d" in results[2].stderr] == [
        True
    ] * 3


@pytest.mark.parametrize("source", [("--project", NAME), ()])
def test_a_mistyped_profile_in_against_exits_2_and_does_not_pass_for_a_first_sweep(sweeps, source):
    project, _, _ = sweeps
    result = project.write(evals(TRIVIAL)).command("run", *source, "--against", "previous:nighlty")
    assert result.code == 2
    assert 'no profile "nighlty"' in result.stderr


def test_a_record_that_is_damaged_deep_inside_is_named_as_damaged(project):
    run = project.write(evals(TRIVIAL)).run().record["id"]
    stored = project.root / ".evalfarm/runs" / run / "run.json"
    record = json.loads(stored.read_text())
    record["attempts"][0]["seconds"] = "a few"
    stored.write_text(json.dumps(record))
    shown = project.command("show", run)
    assert shown.code == 3
    assert "damaged" in shown.stderr
    assert "attempts.0.seconds" in shown.stderr
