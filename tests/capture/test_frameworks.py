"""The real Vite and Next.js dev servers, cold."""

import os
import shutil
import subprocess

import pytest

from tests.capture import packages
from tests.capture.shots import GREEN, Shot
from tests.farm import Project, needs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def frameworks(tmp_path_factory):
    needs("chromium"), needs("npm")
    root = shutil.copytree(packages.MANIFEST.parent, tmp_path_factory.mktemp("frameworks") / "project")
    return Project(root).run(env={"PATH": f"{os.environ['PATH']}:{packages.install()}"})


@pytest.mark.parametrize("name", ["vite", "next"])
def test_a_cold_dev_server_is_shot_rendered_and_interactive(frameworks, name):
    if (
        name == "next"
        and int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) < 20
    ):
        pytest.skip("Next.js needs Node.js 20, and Debian 12 has 18")
    shot = Shot(frameworks, frameworks.attempt(name))
    assert shot.color() == GREEN
    assert shot.page["text"].startswith("clicked")
    assert shot.page["page_errors"] == shot.page["failed_requests"] == []
