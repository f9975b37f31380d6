"""Every sample in the docs is accepted by the product, and every link leads somewhere."""

import re
import shlex

import pytest
from typer.main import get_command

from evalfarm_cli.project.config import read_project
from tests.farm import REPOSITORY, Project

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
AN_EVAL = "\nimport evalfarm\n@evalfarm.evaluate('beside the sample')\nasync def _(c): pass\n"


def samples(language):
    return [
        pytest.param(match[1], id=f"{page.name}:{text.count(chr(10), 0, match.start()) + 1}")
        for page in PAGES
        for text in [page.read_text()]
        for match in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    ]


@pytest.mark.parametrize("sample", samples("python"))
def test_a_python_sample_can_be_planned(sample, tmp_path):
    workspaces = {f"{folder}/file": "" for folder in re.findall(r'workspace="([^"]+)"', sample)}
    project = Project(tmp_path / "project", {"evals/sample_eval.py": sample + AN_EVAL, **workspaces})
    result = project.command("run", "--dry-run")
    assert result.code == 0, result.output


@pytest.mark.parametrize("sample", samples("toml"))
def test_a_toml_sample_is_a_valid_configuration(sample, tmp_path):
    (tmp_path / "evalfarm.toml").write_text(sample)
    assert read_project(tmp_path).config.model_fields_set


def test_every_evalfarm_command_in_a_shell_sample_parses():
    from evalfarm_cli.main import app

    lines = [line for sample in samples("sh") for line in sample.values[0].splitlines()]
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("evalfarm ")]
    assert len(calls) > 5
    for name, *arguments in calls:
        get_command(app).commands[name].make_context(name, arguments)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
