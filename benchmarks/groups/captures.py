"""Screenshots of one pod's pages, by evalfarm and by Playwright in turn."""

import hashlib
import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageChops

from benchmarks.director import Director, directing
from benchmarks.peers.playwright import Playwright, open_playwright
from benchmarks.processes import await_calm
from benchmarks.rows import Row
from benchmarks.site import CACHE, Site
from tests.farm import Farm

_SMALL, _VITE = 8000, 5173
_PAGES = {_SMALL: "small page", _VITE: "Vite with 200 modules"}
_AT_ONCE = 4

_MANIFEST = Path(__file__).parents[1] / "project/apps/modules/package.json"
_PACKAGES = CACHE / f"vite-{hashlib.sha256(_MANIFEST.read_bytes()).hexdigest()[:12]}/packages.tar"


def install() -> None:
    """Pods have no way out, so the app's packages travel with it."""
    if not _PACKAGES.exists():
        folder = _PACKAGES.parent
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(_MANIFEST, folder)
        subprocess.run(["npm", "install", "--silent", "--no-audit", "--no-fund"], cwd=folder, check=True)
        Path(shutil.make_archive(str(folder / "partial"), "tar", folder, "node_modules")).rename(_PACKAGES)


def measure(site: Site) -> Iterator[Row]:
    cards = {
        f"apps/modules/cards/{number:03}.jsx": f"export default () => <div>Card <b>{number}</b></div>;\n"
        for number in range(200)
    }
    for route in ("port-forward", "direct"):
        with site.farm_on_cluster(EVALFARM_ROUTE=route) as farm:
            project = site.project(farm.client_env).write(
                {**cards, "apps/packages.tar": _PACKAGES.read_bytes()}
            )
            with directing(project, "pages") as ours, open_playwright(site, *site.pods(), [*_PAGES]) as peer:
                rows = [row for port in _PAGES for row in _compare(site, ours, peer, port, route)]
            _check_pictures(farm, ours, peer)
        yield from rows
        site.await_no_pods()


def _compare(site: Site, ours: Director, peer: Playwright, port: int, route: str) -> Iterator[Row]:
    def in_turn(rounds: int, count: int, at_once: int) -> list[list[float]]:
        """Each side's seconds. Neither starts while the other is still tidying up."""
        sides: list[list[float]] = [[], []]
        for _ in range(rounds):
            for side, seconds in zip((ours, peer), sides, strict=True):
                await_calm(1)
                seconds.append(side.capture(port, count, at_once))
        return sides

    in_turn(1, 3, 1)  # warms the app and both browsers
    must = 1.5 if port == _SMALL else 1.3 if route == "port-forward" else 1.6
    times = in_turn(site.size(31 if port == _SMALL else 21, quick=2), 1, 1)
    yield Row(f"`c.capture`, {_PAGES[port]}, {route}", times[0], times[1], must=must, goal=2)

    count = site.size(8 if port == _SMALL else 2, quick=1)
    times = in_turn(site.size(5 if port == _SMALL else 3, quick=1), count, _AT_ONCE)
    rates = [[count * _AT_ONCE / each for each in side] for side in times]
    yield Row(f"Captures, four at once, {_PAGES[port]}, {route}", rates[0], rates[1], "/s", must=1.2, goal=2)


def _check_pictures(farm: Farm, ours: Director, peer: Playwright) -> None:
    """A quick picture counts only if it is right: every one of ours has to have the peer's pixels."""
    (attempt,) = ours.record["attempts"]
    expected = [Image.open(io.BytesIO(picture)).convert("RGB") for picture in peer.last_picture.values()]
    for artifact in {each["sha256"]: each for each in attempt["artifacts"]}.values():
        _, png = farm.request(
            "GET", f"/api/runs/{ours.record['id']}/files/{attempt['dir']}/{artifact['path']}"
        )
        picture = Image.open(io.BytesIO(png)).convert("RGB")
        if all(ImageChops.difference(picture, each).getbbox() for each in expected):
            kept = Path(tempfile.gettempdir(), f"evalfarm-{artifact['sha256'][:12]}.png")
            kept.write_bytes(png)
            raise RuntimeError(f"{artifact['name']} differs from Playwright's picture; see {kept}")
