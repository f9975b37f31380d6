"""History's features, through the real command and a real farm."""

import json
import subprocess

import pytest

from evalfarm.core import layout
from tests.farm import Farm, Project, needs
from tests.models.stand_in import StandIn

pytestmark = pytest.mark.slow

SWEEP = """
    from evalfarm import Environment, evaluate

    @evaluate("opens", environment=Environment("shop", workspace="app"))
    async def opens(c):
        assert await c.read_file("sign") == b"open"
"""

PAGE = """
    from evalfarm import Environment, evaluate

    @evaluate("home", environment=Environment("site", workspace="site"), runs=2)
    async def home(c):
        await c.capture(await c.serve("python3 -m http.server $PORT"), baseline=True)
"""

ARMS = """
    from evalfarm import Compare, Environment, Question, agents, evaluate

    plain = Environment("plain", files={"index.html": "<body bgcolor=red>"})
    styled = plain.extend("styled", files={"index.html": "<body bgcolor=blue>"})

    @evaluate(
        "looks",
        agent=agents.Command("cat index.html > copy.html"),
        compare=Compare(plain, [styled]),
        cases={"easy": 1, "hard": 2},
        runs=2,
        questions=[Question("Which is bluer?", artifacts=True, model="openai-chat:local-vision")],
        history={"artifacts": "none"},
    )
    async def looks(c):
        await c.send("Copy the page.")
        assert c.case == 1 or c.attempt.environment == "styled"
        if c.case == 1:
            await c.capture(await c.serve("python3 -m http.server $PORT"))
"""

RETAINED = """
    from evalfarm import evaluate

    async def body(c):
        c.log("a line")
        assert c.case != "fail"
        1 / (c.case != "error")

    for policy in ("all", "failures", "none"):
        cases = {outcome: outcome for outcome in ("pass", "fail", "error")}
        evaluate(policy, cases=cases, history={"artifacts": policy})(body)
"""


def files_under(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_a_pushed_sweep_stays_red_until_it_is_accepted_and_prune_spares_what_it_needs(
    remote_project, farm, tmp_path
):
    checkout, name = remote_project, remote_project.root.name
    checkout.write(
        {"evals/shop_eval.py": SWEEP, "app/sign": "open", "evalfarm.toml": "profiles.nightly.runs = 4"}
    )
    git = [needs("git"), "-C", checkout.root, "-c", "user.name=Tests", "-c", "user.email=tests@example.com"]
    for step in (["init", "-b", "trunk"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Open"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    cron = Project(tmp_path / "elsewhere", env=farm.client_env)

    def sweep():
        return cron.run("--project", name, "--profile", "nightly", "--against", "previous")

    assert checkout.command("push").code == 0
    checkout.write({"app/sign": "closed"})
    friday = sweep()
    assert (friday.code, friday.record["counts"]["pass"]) == (0, 4), friday.output
    assert (friday.record["commit"], friday.record["branch"]) == (commit, "trunk")
    assert "no earlier run to compare with" in friday.stderr
    assert "local files do not apply" in friday.stderr.lower()

    assert checkout.command("push").code == 0
    saturday, monday = sweep(), sweep()
    for night in (saturday, monday):
        regressions = night.record["regressions"]
        assert (night.code, regressions["against"]) == (1, friday.record["id"])
        assert [(c["change"], c["edits"]) for c in regressions["cells"]] == [("regressed", ["environment"])]
        assert "regressed" in night.stderr

    compared = checkout.command("compare", friday.record["id"][:7], "latest")
    assert (compared.code, "regressed" in compared.output) == (1, True)
    assert checkout.command("approve", "latest", "--as-reference").code == 0
    tuesday = sweep()
    assert (tuesday.code, tuesday.record["regressions"]["against"]) == (0, monday.record["id"])

    ids = [night.record["id"] for night in (tuesday, monday, saturday, friday)]
    listed = checkout.command("runs").stdout
    assert sorted(ids, key=listed.index) == ids
    before = files_under(farm.store)
    assert checkout.command("prune", "--older-than", "0s", "--dry-run").code == 0
    assert files_under(farm.store) >= before
    pruned = checkout.command("prune", "--older-than", "0s")
    assert "`previous` names it" in pruned.output
    assert [run["id"] for run in farm.get(f"/api/runs?project={name}")["runs"]] == ids[:1]
    assert not any(run in key for key in files_under(farm.store) for run in ids[1:])
    assert [(farm.store / layout.bundle(r.record["bundle"])).exists() for r in (friday, tuesday)] == [
        False,
        True,
    ]


def test_a_local_sweep_says_when_it_has_too_few_attempts_and_when_an_eval_was_edited(project):
    project.write({"evals/shop_eval.py": SWEEP, "app/sign": "open"})
    first = project.run().record["id"]
    collapsed = project.write({"app/sign": "closed"}).command("run", "--against", first)
    assert collapsed.code == 0
    assert "Too few attempts to tell" in collapsed.output
    assert "collapsed" in collapsed.output

    project.write({"app/sign": "open", "evals/shop_eval.py": SWEEP.replace('b"open"', 'b"ajar"')})
    edited = project.run("--against", first)
    assert [(c["change"], c["edits"]) for c in edited.record["regressions"]["cells"]] == [
        ("edited", ["eval"])
    ]
    assert json.loads(project.command("show", "latest", "--json").stdout) == edited.record


def test_an_approved_shot_is_what_later_runs_are_held_to(remote_project):
    needs("chromium")
    site = remote_project.write({"evals/home_eval.py": PAGE, "site/index.html": "<body bgcolor=red>"})

    def statuses():
        return {attempt["captures"][0]["baseline"]["status"] for attempt in site.run().attempts("home")}

    assert statuses() == {"new"}
    approved = site.command("approve", "latest", "-k", "root")
    assert (approved.code, "home / site / root" in approved.output) == (0, True)
    assert statuses() == {"passed"}

    site.write({"site/index.html": "<body bgcolor=blue>", "evalfarm.toml": 'history.artifacts = "none"'})
    assert statuses() == {"changed"}
    gone = site.command("approve", "latest")
    assert (gone.code, "the shot is gone" in gone.output) == (1, True)


def test_arms_get_a_lift_and_questions_their_pictures_though_nothing_is_kept(project):
    needs("chromium")

    def prefer_blue(request):
        red, _, blue = request.pictures[0].getpixel((5, 5))
        return {"explanation": "It is blue.", "winner": "A" if blue > red else "B"}

    with StandIn(prefer_blue) as model:
        result = project.write({"evals/arms_eval.py": ARMS}).run(env=model.environ)
    assert result.code == 0, result.output
    [comparison], [question] = result.record["comparisons"], result.record["questions"]
    assert (comparison["variant"], comparison["cases"], comparison["lift"]) == ("styled", 2, 0.5)
    assert [pool["pass_rate"] for pool in result.record["pools"]] == [0.5, 1]
    assert (question["first_wins"], question["second_wins"], question["unpaired"]) == (0, 2, 2)
    assert files_under(project.root / ".evalfarm" / layout.attempts(result.record["id"])) == set()


def check_retention(result, stored):
    attempts = result.record["attempts"]
    assert all(attempt["files"] and attempt["outcome"] == attempt["case"] for attempt in attempts), (
        result.output
    )
    kept = {(a["eval"], a["outcome"]) for a in attempts if all(file["kept"] for file in a["files"])}
    assert kept == {("all", "pass"), *((e, o) for e in ("all", "failures") for o in ("fail", "error"))}
    promised = {f"{a['dir']}/{file['path']}" for a in attempts for file in a["files"] if file["kept"]}
    assert stored == {"plan.json", "run.json", *promised}


def test_a_folder_holds_just_what_each_evals_policy_keeps(remote_project, farm):
    result = remote_project.write({"evals/kept_eval.py": RETAINED}).run()
    check_retention(result, files_under(farm.store / layout.run_folder(result.record["id"])))


@pytest.mark.cluster
def test_a_bucket_holds_just_what_each_evals_policy_keeps_and_prune_clears_late_uploads(s3, tmp_path):
    with Farm(tmp_path, services=["scheduler", "worker"], env=s3.env("retention")) as farm:
        project = Project(tmp_path / "project", {"evals/kept_eval.py": RETAINED}, farm.client_env)
        result = project.run()
        folder = layout.run_folder(result.record["id"])

        def stored():
            return {key.removeprefix(folder) for key in s3.keys("retention", folder)}

        check_retention(result, stored())
        s3.client().put_object(Bucket="retention", Key=f"{folder}attempts/all.1-1/late/log.txt", Body=b"late")
        assert project.command("prune", "--older-than", "30d").code == 0
        check_retention(result, stored())
