"""Stands in for npm's registry, with the packages that `scripts/dev-agents` has cached."""

import contextlib
import json
import os
import tarfile
from pathlib import Path
from urllib.parse import unquote

from tests.agents.provider import Quiet, serving

PACKAGES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "evalfarm-dev/agents/packages"


@contextlib.contextmanager
def stand_in_registry(host):
    manifests = {tarball.name: _manifest(tarball) for tarball in sorted(PACKAGES.glob("*.tgz"))}

    class Handler(Quiet):
        def do_GET(self):
            name = unquote(self.path[1:])
            if name in manifests:
                return self.answer(200, (PACKAGES / name).read_bytes(), "application/octet-stream")
            versions = {
                manifest["version"]: {**manifest, "dist": {"tarball": f"{url}/{file}"}}
                for file, manifest in manifests.items()
                if manifest["name"] == name
            }
            if not versions:
                return self.answer(404, b"{}")
            releases = (version for version in versions if "-" not in version)
            latest = max(releases, key=lambda version: [int(part) for part in version.split(".")])
            listing = {"name": name, "versions": versions, "dist-tags": {"latest": latest}}
            return self.answer(200, json.dumps(listing).encode())

    with serving(host, Handler) as url:
        yield url


def _manifest(tarball):
    """Cached, since it can lie behind hundreds of megabytes."""
    cached = tarball.with_suffix(".json")
    if not cached.exists():
        with tarfile.open(tarball) as archive:
            member = next(member for member in archive if member.name == "package/package.json")
            cached.write_bytes(archive.extractfile(member).read())
    return json.loads(cached.read_text())
