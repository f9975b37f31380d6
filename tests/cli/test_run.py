"""One project with every kind of result, run once on a private farm and once on a shared one."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from tests.cli.samples import TRIVIAL, evals
from tests.farm import Project

FILES = {
    "evalfarm.toml": '[hooks]\non_fail = "evals.hooks:notify"',
    "evals/hooks.py": """
        import json, os

        def notify(run, screenshots):
            shots = [[s.attempt.eval, s.path, s.absolute_path, s.read()[1:4].decode()] for s in screenshots]
            print("hook:", json.dumps([run.counts["fail"], shots], default=str))
            os.system("echo from a child of the hook")
    """,
    "mon app/index.html": "<h1>Hello</h1>",
    **evals(
        r"""
        print("printed on import")
        web = Environment("é / web", workspace="mon app")

        @evaluate("café / crème: <b>[bold]", cases={"a/b é": 1})
        async def passes(c):
            c.log("logged \x1b[31m[red]")
            print("printed")
            c.score("size", 3)

        @evaluate("../wrong page", environment=web)
        async def fails(c):
            app = await c.serve("echo the app spoke; exec python3 -m http.server $PORT 2>/dev/null >&2")
            expect(await c.capture(app), "says goodbye").to_contain("Goodbye")

        @evaluate("crashes")
        async def crashes(c):
            raise KeyError("oops")
        """,
        "evals/mes évals/a b_eval.py",
    ),
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("run") / "mon projet é", FILES)


@pytest.fixture(scope="module")
def local(mixed):
    return mixed.run("--concurrency", 1)


@pytest.fixture(scope="module")
def remote(mixed, farm, tmp_path_factory):
    """With nothing on its PATH: a client needs no browser, Redis or bubblewrap."""
    env = {**farm.client_env, "PATH": tmp_path_factory.mktemp("empty")}
    return mixed.command("run", "--concurrency", 1, "--json", env=env)


def hook_call(result):
    return json.loads(re.search("^hook: (.*)", result.stderr, re.MULTILINE)[1])


def test_a_remote_run_gives_the_same_output_and_exit_code_as_a_local_one(local, remote):
    def comparable(result):
        output = result.stderr[result.stderr.index("Run ") : result.stderr.index("To redo")]
        output = re.sub(r"\b[0-9a-f]{12}\b|\b(\d+m )?[\d.]+m?s\b|localhost:\d+", "_", output)
        return [line.split() for line in output.splitlines()]

    assert comparable(local) == comparable(remote)
    assert local.code == remote.code == 1


def test_a_remote_run_says_which_farm_it_is_on_and_whose_settings_apply(local, remote, farm):
    assert f"farm at {farm.url}; its own sandbox, browser and storage settings apply" in remote.stderr
    assert "settings apply" not in local.stderr


def test_logs_and_prints_reach_the_client_as_plain_lines(remote):
    assert "café / crème: <b>[bold] [a/b é] #1 │ logged [red]\n" in remote.stderr
    assert "#1 │ printed\n" in remote.stderr
    assert "\x1b" not in remote.output


def test_the_summary_shows_each_reason_and_the_apps_last_output(local):
    report = local.stderr[local.stderr.index("FAIL ") :]
    assert "says goodbye" in report
    assert "the app spoke" in report
    assert re.search(r"ERROR crashes #1\n.*a b_eval.py:\d+.*KeyError", report)


def test_json_is_alone_on_standard_output_whatever_eval_files_and_hooks_print(local):
    assert local.record["counts"] == {"pass": 1, "fail": 1, "error": 1, "cancelled": 0}
    assert local.record["project"] == "mon projet é"
    assert "printed on import" in local.stderr
    assert "from a child of the hook" in local.stderr


def test_out_holds_the_record_the_reports_and_every_kept_file(local):
    assert json.loads((local.out / "run.json").read_text()) == local.record
    assert {path.name for path in local.out.iterdir()} >= {"junit.xml", "summary.md", "report.html"}
    for attempt in local.record["attempts"]:
        for file in attempt["artifacts"] + attempt["files"]:
            assert local.file(attempt, file["path"]).stat().st_size == file["size"]
    assert local.file(local.attempt("../wrong page"), "artifacts/root.png").read_bytes()[1:4] == b"PNG"


def test_the_hook_gets_absolute_paths_only_for_files_on_this_machine(local, remote):
    fails, [(name, path, absolute, magic)] = hook_call(local)
    assert (fails, name, magic) == (1, "../wrong page", "PNG")
    assert Path(absolute) == local.out / path
    _, [(_, path, absolute, magic)] = hook_call(remote)
    assert (path, absolute, magic) == (
        f"{remote.attempt('../wrong page')['dir']}/artifacts/root.png",
        None,
        "PNG",
    )
    assert (local.stderr.count("no absolute paths"), remote.stderr.count("no absolute paths")) == (0, 1)


def test_show_reads_local_history_and_writes_the_same_files_later(mixed, local, tmp_path):
    shown = mixed.command("show", "latest", "--out", tmp_path)
    report = local.stderr[local.stderr.index("FAIL ") : local.stderr.index("To redo")]
    assert (shown.code, report in shown.stdout, "hook:" in shown.output) == (0, True, False)
    assert {p.relative_to(tmp_path) for p in tmp_path.rglob("*")} == {
        p.relative_to(local.out) for p in local.out.rglob("*")
    }


def test_an_import_that_the_bundle_lacks_refuses_the_run_with_exit_2(remote_project):
    files = {".gitignore": "private.py", "evals/private.py": ""}
    result = remote_project.write({**files, **evals("import private\n" + textwrap.dedent(TRIVIAL))}).command(
        "run"
    )
    assert result.code == 2
    assert "refused before any attempt started" in result.stdout
    assert result.stdout.count("No module named 'private'") == 1


def test_a_dry_run_lists_the_plan_and_needs_no_farm(project, tmp_path):
    result = project.write(evals(TRIVIAL)).command("run", "--dry-run", "--runs", 3, env={"PATH": tmp_path})
    assert (result.code, "3 attempts of 1 eval. Nothing was run." in result.stdout) == (0, True)
    assert not (project.root / ".evalfarm").exists()


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, [], "no evals found"),
        (evals("1 / 0"), [], "evals/a_eval.py:2: ZeroDivisionError"),
        ({}, ["--detach"], "--detach needs a farm"),
        ({}, ["--resume", "latest", "--runs", 2], "cannot take --runs"),
        ({}, ["--dry-run", "nowhere"], "there is no file or folder nowhere"),
        (evals(TRIVIAL), ["--out", "evalfarm.toml"], "cannot be used as a folder"),
        (
            {**evals(TRIVIAL), "evalfarm.toml": "\nhooks.on_fail = 'no:where'"},
            ["--dry-run"],
            "evalfarm.toml:2: hooks",
        ),
    ],
)
def test_a_mistake_exits_2_before_anything_starts(project, files, arguments, message):
    result = project.write(files).command("run", *arguments)
    assert (result.code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (project.root / ".evalfarm").exists()


def test_a_reader_that_leaves_early_changes_neither_the_run_nor_its_exit_code(remote_project, tmp_path):
    with remote_project.write(evals(TRIVIAL)).start("run", "--out", tmp_path / "out") as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert (process.returncode, (tmp_path / "out/junit.xml").exists()) == (0, True)
