"""The npm packages of the frameworks' tests. Run it as a program to fetch them ahead of the tests."""

import fcntl
import hashlib
import shutil
import subprocess
from pathlib import Path

MANIFEST = Path(__file__).with_name("frameworks") / "package.json"


def install():
    """A folder for PATH, which makes a local sandbox see the `lib` beside it, with `copy-packages` in it."""
    digest = hashlib.sha256(MANIFEST.read_bytes()).hexdigest()[:12]
    prefix = Path.home() / ".cache/evalfarm-dev" / f"frameworks-{digest}"
    lib, copier = prefix / "lib", prefix / "bin/copy-packages"
    for folder in (lib, copier.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not copier.exists():
            shutil.copy(MANIFEST, lib)
            subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=lib, check=True)
            copier.write_text(f"#!/bin/sh\nexec cp -RP '{lib}/node_modules' '{lib}/package.json' .\n")
            copier.chmod(0o755)
    return copier.parent


if __name__ == "__main__":
    install()
