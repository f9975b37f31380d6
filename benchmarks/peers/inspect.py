"""Inspect on Kubernetes, at its best: one bare pod per sample, no restart checks, no display."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.site import CACHE, Site
from tests.farm import environment
from tests.sandboxes.rig import DEBIAN

_FILES = Path(__file__).with_name("inspect_files")
_REQUIREMENTS = _FILES / "requirements.txt"
_HOME = CACHE / f"inspect-{hashlib.sha256(_REQUIREMENTS.read_bytes()).hexdigest()[:12]}"


def install() -> None:
    if not (_HOME / "installed").exists():
        print(f"installing Inspect in {_HOME}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", _HOME], check=True)
        subprocess.run([_HOME / "bin/pip", "install", "--quiet", "-r", _REQUIREMENTS], check=True)
        (_HOME / "installed").touch()


class Inspect:
    def __init__(self, site: Site) -> None:
        self._folder = site.folder()
        self._figures = self._folder / "figures.jsonl"
        self._env = environment(
            PATH=f"{_FILES / 'bin'}{os.pathsep}{os.environ['PATH']}",
            PYTHONPATH=_FILES.parents[1] / "project/evals",
            XDG_DATA_HOME=self._folder,
            INSPECT_K8S_DEFAULT_NAMESPACE=site.namespace,
            INSPECT_MAX_POD_OPS=32,
            INSPECT_POD_RESTART_CHECK="false",
            BENCH_HELM=shutil.which("helm"),
            BENCH_FIGURES=self._figures,
        )
        shutil.copytree(_FILES, self._folder, dirs_exist_ok=True)
        (self._folder / "chart/values.yaml").write_text(f"image: {DEBIAN}\n")

    def run(self, task: str, samples: int, at_once: int) -> list[dict[str, float]]:
        """Runs `inspect eval`, and gives what each sample timed."""
        self._figures.write_text("")
        command = [str(_HOME / "bin/inspect"), "eval", f"tasks.py@{task}", "-T", f"samples={samples}"]
        command += ["--model", "mockllm/model", "--display", "none", "--no-log-realtime"]
        command += ["--max-samples", str(at_once), "--max-sandboxes", str(at_once)]
        done = subprocess.run(command, cwd=self._folder, env=self._env, capture_output=True, text=True)
        figures = [json.loads(line) for line in self._figures.read_text().splitlines()]
        if done.returncode or len(figures) != samples:
            raise RuntimeError(
                f"Inspect finished {len(figures)} of {samples} samples:\n{done.stdout}{done.stderr}"
            )
        return figures
