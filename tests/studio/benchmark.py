"""Times the studio and the reports on a large run: `python -m tests.studio.benchmark [ATTEMPTS]`.

A page counts as open when Chromium has loaded it and the pictures in its window.
"""

import io
import statistics
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from evalfarm_scheduler.studio.reports import write_reports
from tests.farm import REPOSITORY, TOKEN, Farm, needs
from tests.studio.seed import Seed

_REPEATS = 5
_PICTURES_SHOWN = """Promise.all([...document.images]
    .filter((image) => image.getBoundingClientRect().top < innerHeight).map((image) => image.decode()))"""


def measure(attempts, folder):
    """Median seconds, by what was timed. A first look is at a new scheduler, which has cached nothing."""
    screenshot = io.BytesIO()
    Image.open(REPOSITORY / "docs/studio.png").convert("RGB").resize((1280, 720)).save(screenshot, "PNG")
    record = Seed(folder / "store").sweep(1, attempts // 20, runs=10, picture=screenshot.getvalue())
    run = f"/runs/{record.id}"
    views = {
        "run, first look": run,
        "run": run,
        "run, failures only": f"{run}?outcome=fail",
        "attempt": f"{run}/attempts/1-1",
        "compare": f"{run}/compare",
    }
    seconds = {name: [] for name in (*views, "reports")}
    with Farm(folder, ["scheduler"]) as farm, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs("chromium"))
        for _ in range(_REPEATS):
            farm.services["scheduler"][0].stop()
            farm.services["scheduler"][0].start()
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                page.goto(f"{farm.url}/sign-in?token={TOKEN}")
                for name, path in views.items():
                    began = time.perf_counter()
                    assert page.goto(farm.url + path).ok
                    page.evaluate(_PICTURES_SHOWN)
                    seconds[name].append(time.perf_counter() - began)
            began = time.perf_counter()
            write_reports(record, folder / "out")
            seconds["reports"].append(time.perf_counter() - began)
    return {name: statistics.median(samples) for name, samples in seconds.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for what, took in measure(int(sys.argv[1]) if sys.argv[1:] else 10_000, Path(temporary)).items():
            print(f"{what:20} {took * 1000:6.0f} ms")
