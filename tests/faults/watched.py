"""A run with its client attached, and what must hold once it is over, whatever happened to the farm."""

import copy
import hashlib
import io
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image

from tests.farm import Project, Result, until


class WatchedRun:
    def __init__(self, rig, gates, folder, *arguments, tag="shot", runs=1):
        self.rig, self.gates, self.planned = rig, gates, 2 * runs
        root = shutil.copytree(Path(__file__).with_name("project"), folder / "project")
        self.project = Project(root, {"gates.txt": gates.url}, rig.client_env)
        self.log = folder / "client.log"
        self.json = folder / "record.json"
        self.start("--tag", tag, "--runs", runs, *arguments)

    @classmethod
    def beside(cls, other, folder):
        """A second run in the same project."""
        run = copy.copy(other)
        folder.mkdir()
        run.log, run.json = folder / "client.log", folder / "record.json"
        run.start("--tag", "shot")
        return run

    def start(self, *arguments):
        with self.log.open("w") as log, self.json.open("w") as record:
            self.process = self.project.start("run", "--json", *arguments, stdout=record, stderr=log)

    @property
    def id(self):
        return until(lambda: re.search(r"Run ([0-9a-f]{12})", self.log.read_text()), "the run's id")[1]

    def await_line(self, text, count=1):
        until(lambda: self.log.read_text().count(text) >= count, f"{count} of {text!r}", 180)

    def finish(self, seconds=240):
        self.gates.open()
        try:
            self.process.wait(seconds)
        finally:
            self.process.kill()
        return Result(self.process.returncode, self.json.read_text(), self.log.read_text())

    def finish_whole(self, *, errors=0, lines_may_be_lost=False, seconds=240):
        """Waits for the end, checks all that must hold, and gives the attempts."""
        result = self.finish(seconds)
        record = result.record
        attempts = record["attempts"]
        assert record["status"] == "complete"
        assert len({attempt["id"] for attempt in attempts}) == len(attempts) == self.planned
        assert errors is None or record["counts"]["error"] == errors
        assert result.code == (1 if record["counts"]["fail"] else 3)
        for attempt in attempts:
            _assert_no_fault_counts_as_a_failure(attempt)
        self._assert_the_store_holds_what_is_kept(record)
        _assert_each_outcome_is_printed_once(result.stderr, attempts)
        _assert_lines_are_whole(result.stderr, attempts, lines_may_be_lost)
        until(lambda: not self.rig.sandboxes(), "the last sandbox to go", 60)
        return attempts

    def _assert_the_store_holds_what_is_kept(self, record):
        folder = f"runs/{record['id']}/"
        kept = {f"{folder}plan.json", f"{folder}run.json"}
        for attempt in record["attempts"]:
            for file in attempt["artifacts"] + attempt["files"]:
                assert file["kept"] == (attempt["outcome"] != "pass")
                if file["kept"]:
                    kept.add(key := f"{folder}{attempt['dir']}/{file['path']}")
                    assert hashlib.sha256(self.rig.read(key)).hexdigest() == file["sha256"]
            if attempt["outcome"] == "fail":
                (shot,) = attempt["artifacts"]
                picture = Image.open(io.BytesIO(self.rig.read(f"{folder}{attempt['dir']}/{shot['path']}")))
                assert bytes(picture.convert("RGB").getpixel((640, 600))).hex() == _mark(attempt)
        # A worker that was paused removes its own late uploads when it wakes.
        until(lambda: set(self.rig.keys(folder)) == kept, f"the store to hold only {kept}", 30)
        assert not self.rig.keys(f"open/{record['id']}")


def _mark(attempt):
    return f"{int(attempt['scores']['mark']):06x}"


def _assert_no_fault_counts_as_a_failure(attempt):
    if attempt["outcome"] != "error":
        failed = [check["label"] for check in attempt["checks"] if not check["passed"]]
        expected = ("pass", None, []) if attempt["case"] == "passes" else ("fail", "check", ["planned"])
        assert (attempt["outcome"], attempt["cause"], failed) == expected, attempt["reason"]


def _assert_each_outcome_is_printed_once(output, attempts):
    printed = re.findall(r"^(pass|fail|error) .*(passes|fails)\S* #(\d+) \(", output, re.MULTILINE)
    assert Counter(printed) == Counter(
        (each["outcome"], each["case"], str(each["number"])) for each in attempts
    )


def _assert_lines_are_whole(output, attempts, may_be_lost):
    numbers = defaultdict(list)
    for mark, number in re.findall(r"│ line (\w{6}) (\d+)$", output, re.MULTILINE):
        numbers[mark].append(int(number))
    for seen in numbers.values():
        assert seen == (sorted(set(seen)) if may_be_lost else list(range(len(seen))))
    for attempt in attempts:
        if attempt["outcome"] != "error" and not may_be_lost:
            assert len(numbers[_mark(attempt)]) == attempt["scores"]["lines"]
