"""`format-1/` is a store as version 0.1.0 wrote it. Every later version must open it whole, so never edit it.

A stand-in server gave its verdicts, answers and journey steps.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.farm import Project, needs

STORE = Path(__file__).with_name("format-1")
RECORDS = [json.loads(path.read_text()) for path in sorted(STORE.glob("runs/*/run.json"))]
(INTERRUPTED,) = (path.stem for path in STORE.glob("open/*.json"))


@pytest.fixture
def shop(tmp_path):
    shutil.copytree(STORE, tmp_path / "shop/.evalfarm")
    return Project(tmp_path / "shop")


def assert_holds(now, then, place="record"):
    """Later versions may add fields, and nothing else."""
    if isinstance(then, dict):
        for key in then.keys() - {"format"}:
            assert_holds(now[key], then[key], f"{place}.{key}")
    elif isinstance(then, list):
        for index, (each_now, each_then) in enumerate(zip(now, then, strict=True)):
            assert_holds(each_now, each_then, f"{place}[{index}]")
    else:
        assert now == then, place


def test_every_run_is_listed_and_opens_with_all_its_fields_and_files(shop, tmp_path):
    listing = shop.command("runs").stdout
    assert len(RECORDS) == 2
    assert INTERRUPTED in listing
    for stored in RECORDS:
        assert stored["id"] in listing
        assert_holds(shop.command("show", stored["id"], "--json", "--out", tmp_path / "out").record, stored)
        for attempt in stored["attempts"]:
            for file in attempt["artifacts"] + attempt["files"]:
                copy = tmp_path / "out" / attempt["dir"] / file["path"]
                assert not file["kept"] or hashlib.sha256(copy.read_bytes()).hexdigest() == file["sha256"]


def test_the_interrupted_run_resumes_and_keeps_its_finished_attempt(shop):
    (finished,) = STORE.glob(f"runs/{INTERRUPTED}/attempts/slow.1-1/*")
    record = shop.command("run", "--resume", INTERRUPTED, "--json").record
    assert (record["status"], record["counts"]["pass"]) == ("complete", 2)
    assert record["attempts"][0]["dir"].endswith(finished.name)


def test_the_pushed_project_runs_against_its_baseline_and_its_previous_run(shop):
    needs("chromium")
    record = shop.command(
        "run", "--project", "shop", "--tag", "plain", "--against", "previous", "--json"
    ).record
    (capture,) = record["attempts"][0]["captures"]
    assert capture["baseline"]["status"] == "passed"
    assert record["regressions"]["against"] in {stored["id"] for stored in RECORDS}
