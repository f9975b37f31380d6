import json
import subprocess

import pytest

from evalfarm.core.plan import Filters, Plan
from evalfarm_cli.project import fingerprints
from tests.cli.samples import TRIVIAL, evals
from tests.farm import Project, needs

SUITE = """
    @evaluate("Crème brûlée", tags=["food", "slow"])
    async def a(c): ...

    @evaluate("login", tags=["web"], cases={"empty form": 1, "wrong password": 2})
    async def b(c): ...
"""


def names(plan):
    return [spec.name for spec in plan.evals]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("rnus=2", 'unknown key "rnus"; the nearest known key is "runs"'),
        ("capture={'viewprt': {}}", 'unknown key "capture.viewprt"; the nearest known key is "viewport"'),
        ("runs='3'", "runs should be a valid integer, not '3'"),
        ("tags='web'", "tags should be a valid list"),
        ("min_pass_rate=80", "min_pass_rate should be less than or equal to 1"),
        ("max_cost=3", "max_cost holds for a whole run"),
        ("agent=agents.ClaudeCode", "agent should be an agent such as"),
        ("agent=[]", "agent should be an agent such as"),
        ("agent=[agents.Command('a'), agents.Command('b')]", 'two agents are named "command"'),
        ("cases={}", "cases should be a dict of at least one case"),
        ("cases=[1, 2]", "cases should be a dict of at least one case"),
        ("cases={'a\\nb': 1}", "should be one line of plain text"),
        ("environment='web'", "environment should be an Environment"),
        ("environment=Environment('w', memory=2048)", "memory should be a valid string"),
        (
            "environment=Environment('w', memory='2GB')",
            'memory should be a size with its unit, such as "2Gi"',
        ),
        ("environment=Environment('w', env={'PORT': 80})", "env.PORT should be a valid string, not 80"),
        ("environment=Environment('w', files={'dir/': ''})", "not the path of a file"),
        ("environment=Environment('w', workspace='nowhere')", 'the workspace "nowhere" is not a folder'),
        ("environment=Environment('w', workspace='..')", "lies outside the project"),
        ("environment=Environment('w', workspace='built')", "is git-ignored; list it under `include`"),
        ("compare=Compare(Environment('a'), [])", "compare should be Compare(baseline, [variant, ...])"),
        ("compare=Compare(Environment('a'), [Environment('a')])", 'two arms of compare are named "a"'),
        ("questions=[Question('Which?', model='a:b')]", 'across="environment" needs compare'),
        ("compare=Compare(Environment('a'), Environment('b')), questions=[Question('Which?')]", "no model"),
    ],
)
def test_a_wrong_option_names_the_file_and_line(project, mistake, options, message):
    project.write({".gitignore": "built/", "built/x": ""})
    refusal = mistake(f"@evaluate('e', {options})\nasync def e(c): ...")
    assert refusal.startswith("evals/a_eval.py:2: ")
    assert message in refusal


def test_a_secrets_value_typed_in_place_of_its_name_is_not_repeated(mistake):
    refusal = mistake("@evaluate('e', environment=Environment('w', secrets=['sk-123']))\nasync def e(c): ...")
    assert "names of variables" in refusal
    assert "sk-123" not in refusal


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef broken(:", "evals/a_eval.py:3: SyntaxError"),
        ("import nowhere", "evals/a_eval.py:2: ModuleNotFoundError: No module named 'nowhere'"),
        ("raise SystemExit(0)", "evals/a_eval.py:2: SystemExit"),
        ("with group('g', rnus=1):\n @evaluate('e')\n async def e(c): ...", "evals/a_eval.py:2: unknown key"),
        ("x = 1", "no evals found in evals/a_eval.py"),
        ("@evaluate('e', runs=100_001)\nasync def e(c): ...", "100,001 attempts are planned"),
    ],
)
def test_a_broken_eval_file_is_refused(mistake, source, message):
    assert mistake(source).startswith(message)


def test_two_evals_with_one_name_are_refused_naming_both_places(project, mistake):
    project.write(evals(TRIVIAL, "evals/b_eval.py"))
    assert mistake(TRIVIAL).startswith(
        'evals/b_eval.py:2: there is already an eval named "trivial", at evals/a_eval.py:2'
    )


def test_eval_files_are_found_at_any_depth_and_import_their_own_neighbours(project, plan):
    source = "from shared import NAME\n@evaluate(NAME)\nasync def e(c): ..."
    for folder in ("one", "two/deep"):
        project.write(
            {**evals(source, f"evals/{folder}/x_eval.py"), f"evals/{folder}/shared.py": f"NAME = '{folder}'"}
        )
    project.write({"evals/notes.py": "1 / 0", "evals/._x_eval.py": b"\0", **evals(TRIVIAL, "other/any.py")})
    assert names(plan()) == ["one", "two/deep"]
    assert names(plan(filters=Filters(paths=["evals/two", "other/any.py"]))) == ["two/deep", "trivial"]
    assert not list(project.root.rglob("__pycache__"))


def test_filters_pick_by_name_case_and_tag(plan, mistake):
    assert names(plan(SUITE, filters=Filters(keywords=["CRE\u0300ME"]))) == ["Crème brûlée"]
    assert names(plan(filters=Filters(tags=["web", "food"]))) == ["Crème brûlée", "login"]
    assert [list(spec.cases) for spec in plan(filters=Filters(keywords=["wrong"])).evals] == [
        ["wrong password"]
    ]
    refusal = mistake(filters=Filters(keywords=["login"], tags=["food"]))
    assert refusal.startswith('no evals match -k "login" --tag food')
    assert "Tags: food, slow, web" in refusal


def test_the_plan_is_plain_data_with_arms_agents_and_questions(project, plan):
    project.write({"apps/web/index.html": ""})
    made = plan("""
        base = Environment("base", workspace="./apps/web/", files={"a": "é", "b": b"\\xff"}, cpu=0.5, user=0)
        pair = [agents.Command("x", name="one"), agents.Command("y", name="two")]

        @evaluate("e", compare=Compare(base, [base.extend("more")]), agent=pair, judge={"model": "j:m"},
                  question={"artifacts": ["home"]}, questions=[Question("Which?", across="agent")])
        async def e(c): ...
    """)
    assert Plan.model_validate_json(made.model_dump_json()) == made
    (spec,) = made.evals
    base = spec.environments[0]
    assert (base.workspace, base.cpu, base.user) == ("apps/web", "0.5", "0")
    assert base.files == {"a": "é".encode(), "b": b"\xff"}
    assert (spec.compare, spec.attempt_count) == (True, 16)
    assert (spec.questions[0].model, spec.questions[0].artifacts) == ("j:m", ["home"])


def test_a_hash_changes_only_with_what_it_covers(project, plan):
    def hashes(prefix="", options="", body="pass", case="1", page="a", other="a"):
        fingerprints._functions.cache_clear()
        project.write({"app/page": page, "other": other})
        environment = "Environment('w', workspace='app')"
        spec = plan(
            f"{prefix}@evaluate('e', environment={environment}, cases={{'c': {case}}}{options})\n"
            f"async def e(c):\n    {body}"
        ).evals[-1]
        return {
            "source": spec.source_hash,
            "case": spec.cases["c"],
            "environment": spec.environment_hashes["w"],
        }

    def changed(**edit):
        return [key for key, value in hashes(**edit).items() if value != before[key]]

    before = hashes()
    assert changed(prefix="@evaluate('new')\nasync def new(c): ...\n", options=", runs=3", other="b") == []
    assert changed(body="pass  # a comment") == []
    assert changed(body="assert c") == ["source"]
    assert changed(case="2") == ["case"]
    assert changed(page="b") == ["environment"]


def test_what_a_body_or_an_agent_uses_from_around_it_is_hashed_and_nothing_else(project, plan):
    def hashes(**edit):
        fingerprints._functions.cache_clear()
        parts = "prompt helper nested neighbour closure method unused command variable parser"
        text = {**dict.fromkeys(parts.split(), "a"), **edit}
        project.write({"evals/shared.py": "LIMIT = '{neighbour}'\nOTHER = '{unused}'".format(**text)})
        source = """
            import shared
            PROMPT, DEEP, send = '{prompt}', ['{nested}'], '{unused}'

            class Page:
                def check(self): return '{method}'

            class Own(agents.Command):
                def read(self, line, report): report.say('{parser}')

            def helper(): return [('{helper}', DEEP, helper) for _ in Page().check()]

            def declare(word):
                @evaluate('e', agent=[agents.Command('{command}', env=dict(V='{variable}')), Own('x', 'own')])
                async def e(c): await c.send(PROMPT + word + shared.LIMIT + helper())

            declare('{closure}')
        """
        (spec,) = plan(source.format(**text)).evals
        return {"source": spec.source_hash, "definitions": spec.definitions_hash, **spec.agent_hashes}

    def changed(part):
        return [key for key, value in hashes(**{part: "b"}).items() if value != before[key]]

    before = hashes()
    for part in ("prompt", "helper", "nested", "neighbour", "closure", "method"):
        assert changed(part) == ["definitions"], part
    assert changed("command") == changed("variable") == ["command"]
    assert (changed("parser"), changed("unused")) == (["own"], [])


def test_a_case_can_be_a_web_or_a_long_chain_of_objects(plan):
    source = """
        from types import SimpleNamespace

        web, chain = [SimpleNamespace(name=n) for n in range(30)], None
        for node in web:
            node.neighbours = list(web)
        for _ in range(5000):
            chain = [chain]

        @evaluate("e", cases={"web": web, "chain": chain})
        async def e(c): ...
    """
    assert len(set(plan(source).evals[0].cases.values())) == 2


def test_hashes_are_the_same_in_another_process_and_another_checkout(tmp_path):
    source = """
        import dataclasses, pathlib, re

        @dataclasses.dataclass
        class Task:
            words: set

        data = [Task({"a", "b", "c", "d"}), pathlib.Path(__file__), object(), lambda x: x, re.compile("x")]

        @evaluate("e", cases={"c": data, "text": __file__}, agent=agents.Command("true"))
        async def e(c): print(data, Task, re)
    """
    first, second = (
        json.loads(
            Project(tmp_path / seed / "p", evals(source))
            .command("run", "--dry-run", "--json", env={"PYTHONHASHSEED": seed})
            .stdout
        )
        for seed in "12"
    )
    assert first == second


def test_a_run_records_its_commit_and_branch(project, plan, monkeypatch):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(
            [needs("git"), *identity, *arguments], cwd=project.root, text=True
        ).strip()

    git("init", "-q", "-b", "feature/x")
    assert plan(TRIVIAL).commit is None
    git("commit", "-q", "--allow-empty", "-m", "first")
    assert (plan().commit, plan().branch) == (git("rev-parse", "HEAD"), "feature/x")
    git("checkout", "-q", "--detach")
    monkeypatch.setenv("GITHUB_HEAD_REF", "from-ci")
    assert plan().branch == "from-ci"


def test_an_ignored_eval_file_is_not_passed_over_in_silence(project, plan, mistake, capsys):
    project.write({".gitignore": "mine_eval.py", **evals(SUITE, "evals/mine_eval.py")})
    assert names(plan(TRIVIAL)) == ["trivial"]
    assert "evals/mine_eval.py is git-ignored, so it does not run" in capsys.readouterr().err
    assert "is not in the bundle" in mistake(filters=Filters(paths=["evals/mine_eval.py"]))
    assert len(plan(toml='include = ["evals/mine_eval.py"]').evals) == 3


def test_two_folders_can_each_have_a_plain_folder_of_modules_by_one_name(project, plan):
    source = "from lib import names\n@evaluate(names.NAME)\nasync def e(c): ..."
    for folder in ("one", "two"):
        project.write(evals(source, f"evals/{folder}/a_eval.py"))
        project.write({f"evals/{folder}/lib/names.py": f"NAME = '{folder}'"})
    assert [spec.name for spec in plan().evals] == ["one", "two"]
