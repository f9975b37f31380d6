"""Looking at what a capture left behind."""

import json
import shutil
from pathlib import Path

from PIL import Image

from tests.farm import Project

SOURCE = Path(__file__).with_name("project")
GREEN, BLUE, WHITE, MASK = (0, 255, 0), (0, 0, 255), (255, 255, 255), (255, 0, 255)


def site_project(root, evals=None, env=None):
    """A project with the test site, and either the given eval file or all the standing ones."""
    shutil.copytree(SOURCE, root, ignore=shutil.ignore_patterns("__pycache__", *["evals"] * bool(evals)))
    return Project(root, {"evals/own_eval.py": evals} if evals else {}, env)


class Shot:
    """An attempt's capture, by default its last."""

    def __init__(self, result, attempt, name=None):
        self.result, self.attempt = result, attempt
        self.name = name or attempt["captures"][-1]["name"]
        (self.record,) = [capture for capture in attempt["captures"] if capture["name"] == self.name]

    @property
    def picture(self):
        found = [artifact for artifact in self.attempt["artifacts"] if artifact["name"] == self.name]
        assert found, self.attempt["reason"]
        return self.open(found[0]["path"])

    @property
    def page(self):
        return json.loads(self.result.file(self.attempt, "pages.json").read_text())[self.name]

    @property
    def failure(self):
        """Why the app failed the attempt. There must be no PNG."""
        assert (self.attempt["outcome"], self.attempt["cause"]) == ("fail", "capture_failed"), self.attempt
        assert self.attempt["artifacts"] == []
        assert not list(self.result.file(self.attempt, "").rglob("*.png"))
        return self.attempt["reason"]

    def open(self, path):
        with Image.open(self.result.file(self.attempt, path)) as picture:
            return picture.convert("RGB")

    def color(self, x=900, y=600):
        return self.picture.getpixel((x, y))

    def colors(self, box):
        return {color for _, color in self.picture.crop(box).getcolors(1 << 24)}
