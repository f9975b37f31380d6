"""Writes what pyproject.toml needs to run, and to be built, as run.txt and build.txt."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())
Path("run.txt").write_text("\n".join(project["project"]["dependencies"]))
Path("build.txt").write_text("\n".join(project["build-system"]["requires"]))
