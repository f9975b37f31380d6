import pytest

from evalfarm_cli.project.config import read_project
from evalfarm_cli.project.root import find_root
from tests.cli.samples import TRIVIAL


def test_the_root_is_the_nearest_folder_with_a_config_file_else_the_current_one(
    project, tmp_path, monkeypatch
):
    project.write({"evals/deep/x.txt": "", "inner/evalfarm.toml": ""})
    for start, root in [("evals/deep", project.root), ("inner", project.root / "inner"), ("..", tmp_path)]:
        monkeypatch.chdir(project.root / start)
        assert find_root() == root


def test_a_project_is_named_after_its_folder_unless_it_names_itself(project):
    assert read_project(project.root).name == "project"
    assert read_project(project.write({"evalfarm.toml": 'name = "Café / shop"'}).root).name == "Café / shop"


@pytest.mark.parametrize(
    ("toml", "line", "key", "nearest"),
    [
        ("# run = 1\nrun = 2", 2, "run", "runs"),
        ("timeout = 5\n[capture]\nbrowser = true\ntimeot = 3", 4, "capture.timeot", "timeout"),
        ("[capture]\n\nviewport = { widht = 3 }", 3, "capture.viewport.widht", "width"),
        ("[judge]\nmodel = 'a'\n[history]\nmodel = 'b'", 4, "history.model", "artifacts"),
        ("runs = 1\n\n[captur]\nbrowser = true", 3, "captur", "capture"),
        (
            "[profiles.a]\nruns = 1\n[profiles.b]\njudge.treshold = 1",
            4,
            "profiles.b.judge.treshold",
            "threshold",
        ),
        ('[hooks]\n"on-fail" = """\na:b\n"""', 2, "hooks.on-fail", "on_fail"),
    ],
)
def test_an_unknown_key_names_the_file_the_line_and_the_nearest_known_key(mistake, toml, line, key, nearest):
    expected = f'evalfarm.toml:{line}: unknown key "{key}"; the nearest known key is "{nearest}"'
    assert mistake(TRIVIAL, toml).startswith(expected)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("\nruns = 0", "evalfarm.toml:2: runs should be greater than or equal to 1, not 0"),
        ("runs = true", "evalfarm.toml:1: runs should be a valid integer, not True"),
        ("[capture]\ntimeout = 'soon'", "evalfarm.toml:2: capture.timeout: 'soon' is not a duration"),
        ("capture = 3", "evalfarm.toml:1: capture should be a table, not 3"),
        ("include = [\n'a',\n3]", "evalfarm.toml:1: include[1] should be a valid string, not 3"),
        ("max_cost = nan", "evalfarm.toml:1: max_cost should be a finite number"),
        (
            "[history]\nartifacts = 'some'",
            "evalfarm.toml:2: history.artifacts should be 'all', 'failures' or",
        ),
        ("runs = 1\nname = shop", "evalfarm.toml:2: this is not valid TOML"),
        ("runs = 1\nname = 'café'".encode("latin-1"), "evalfarm.toml:2: this is not UTF-8 text"),
        ("redis_url = 'redis://x'", 'evalfarm.toml:1: unknown key "redis_url"'),
    ],
)
def test_a_wrong_value_names_its_line(mistake, toml, message):
    assert mistake(TRIVIAL, toml).startswith(message)


def test_a_file_saved_on_windows_reads_the_same(plan):
    assert plan(TRIVIAL, b"\xef\xbb\xbfruns = 3\r\n[judge]\r\nthreshold = 0.5\r\n").evals[0].options.runs == 3


def test_an_unknown_profile_names_the_nearest(mistake):
    message = mistake(TRIVIAL, "[profiles.nightly]\n[profiles.smoke]", profile="nighty")
    assert 'no profile "nighty"; the nearest is "nightly"' in message
