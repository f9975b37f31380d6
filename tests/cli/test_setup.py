import shutil
import subprocess
import sys

from tests.cli.samples import TRIVIAL, evals
from tests.farm import environment, needs

#: Runs at the start of every Python process, once the standard library has seen the real platform.
AS_MACOS = """
    import asyncio, ctypes, subprocess, sys, sysconfig, urllib.request
    sysconfig.get_config_vars()
    sys.platform = "darwin"
    for name in ("evalfarm_worker", "evalfarm_capture", "evalfarm_guest"):
        sys.modules[name] = None
"""


def test_help_imports_nothing_heavy():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); import evalfarm_cli.__main__"
    output = subprocess.check_output([sys.executable, "-c", code, "--help"], text=True, env=environment())
    assert "capture-node" in output
    assert not {"pydantic", "rich", "aiohttp", "asyncio", "evalfarm"} & set(output.splitlines()[-1].split())


def test_init_writes_a_first_eval_that_passes_and_replaces_nothing(remote_project):
    (remote_project.root / "evalfarm.toml").unlink()
    assert remote_project.command("init").stdout.count("Wrote") == 2
    result = remote_project.run()
    assert (result.code, result.attempt("greeting page")["artifacts"][0]["name"]) == (0, "home")

    assert remote_project.write({"evalfarm.toml": "runs = 2"}).command("init").stdout.count("Kept") == 2
    assert (remote_project.root / "evalfarm.toml").read_text() == "runs = 2"


def test_doctor_tries_redis_sandboxes_the_browser_and_its_fonts(project):
    needs("chromium")
    result = project.command("doctor")
    assert [line.split()[:2] for line in result.stdout.splitlines()[:4]] == [
        ["ok", subject] for subject in ("Redis:", "sandboxes:", "browser:", "fonts:")
    ]
    assert result.code == 0


def test_doctor_names_the_missing_package_and_fix_installs_it(project, tmp_path):
    """Its PATH holds a stand-in for apt-get, which links the real program into place."""
    (path := tmp_path / "bin").mkdir()
    for program in ("bwrap", "slirp4netns"):
        (path / program).symlink_to(needs(program))
    link = f"{shutil.which('ln')} -s {needs('redis-server')} {path}/"
    for name, script in {
        "apt-get": f'case "$*" in install*redis-server) {link};; esac',
        "sudo": 'exec "$@"',
    }.items():
        (path / name).write_text(f"#!/bin/sh\n{script}\n")
        (path / name).chmod(0o755)
    project.env.update(PATH=path, EVALFARM_CAPTURE_BROWSER=0)

    before = project.command("doctor")
    assert (before.code, "apt-get install -y --no-install-recommends redis-server\n" in before.stdout) == (
        3,
        True,
    )
    after = project.command("doctor", "--fix")
    assert (after.code, after.stdout.endswith("This machine can run evals.\n")) == (0, True)


def test_doctor_with_a_server_reports_the_farms_workers_and_capture_nodes(remote_project):
    result = remote_project.command("doctor")
    assert (result.code, "workers: 1;" in result.stdout, "capture nodes: 1;" in result.stdout) == (
        0,
        True,
        True,
    )


def test_without_linux_a_local_run_gives_the_steps_to_a_farm_and_a_remote_run_works(project, farm):
    project.write({**evals(TRIVIAL), "site/sitecustomize.py": AS_MACOS}).env["PYTHONPATH"] = (
        project.root / "site"
    )
    local = project.command("run")
    assert local.code == 3
    assert all(word in local.stderr for word in ("this is macOS", "kind", "Docker Desktop", "helm install"))
    assert project.run(env=farm.client_env).code == 0
