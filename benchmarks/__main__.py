"""Measures evalfarm beside its peers. Exits with 1 if a must is missed."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.groups import GROUPS
from benchmarks.rows import HEADING, Row
from benchmarks.site import Site
from tests.farm import REPOSITORY


def main() -> int:
    listing = "\n".join(f"  {name:11} {group.summary}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog=f"groups (those on the cluster need root):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it works")
    parser.add_argument("--joined", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in GROUPS]:
        parser.error(f"there is no group {unknown[0]}; there are: {', '.join(GROUPS)}")
    names = arguments.groups or list(GROUPS)

    if not arguments.joined:
        for name in names:
            GROUPS[name].install()
        if any(GROUPS[name].on_cluster for name in names):
            _join_cluster()

    print(HEADING, flush=True)
    rows = [row for name in names for row in _measure(name, arguments.quick)]
    missed = [row.work for row in rows if row.must and not row.meets(row.must)]
    print(f"\nMusts missed: {'; '.join(missed) or 'none'}")
    return 1 if missed else 0


def _join_cluster() -> None:
    """Starts again on the cluster's network, from which nothing can be installed."""
    scripts = REPOSITORY / "scripts"
    subprocess.run([scripts / "install", "cluster"], check=True)
    subprocess.run([scripts / "dev-images", "guest", "sandbox"], check=True, stdout=sys.stderr)
    again = [sys.executable, "-m", "benchmarks", "--joined", *sys.argv[1:]]
    os.execv(scripts / "dev-cluster", ["dev-cluster", "run", *again])


def _measure(name: str, quick: bool) -> list[Row]:
    began, load = time.monotonic(), os.getloadavg()[0]
    rows = []
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, Site(Path(folder), quick) as site:
        for row in GROUPS[name].measure(site):
            print(row, flush=True)
            rows.append(row)
    print(f"{name}: took {time.monotonic() - began:.0f} s; the load before was {load:.1f}", file=sys.stderr)
    return rows


if __name__ == "__main__":
    sys.exit(main())
