"""The pieces that need no browser."""

import io
import json
import subprocess
import sys

import pytest
from PIL import Image

from evalfarm.core import wording
from evalfarm.core.records.artifact import Artifact
from evalfarm.core.store import Unreadable
from evalfarm.usage import Usage
from evalfarm_scheduler.studio.thumbnails import thumbnail
from evalfarm_scheduler.studio.views.changes import read_changes
from evalfarm_scheduler.studio.views.evidence import Allowance, exhibits_of
from tests.history.records import a_plan, attempts_of
from tests.studio.seed import png

DIFF = """\
diff --git a/my notes.sql b/my notes.sql
--- a/my notes.sql
+++ b/my notes.sql
@@ -7,2 +9,2 @@
 select 1;
--- a comment
+++ counted
diff --git a/logo.png b/logo.png
[not shown]
"""


def exhibit(path, data, page=1):
    files = [Artifact.of(path, path, "text/plain", data)]
    (attempt,) = attempts_of(a_plan(), ["p"], lambda *_: {"files": files})
    allowance = Allowance(entries=2, entry_characters=20, log_characters=20, diff_lines=5)
    return exhibits_of(attempt, {path: data}, allowance, page)[0].content


def test_a_diffs_lines_are_never_taken_for_its_headers():
    notes, logo = read_changes(DIFF, 100).files
    assert (notes.name, notes.added, notes.removed, logo.name) == ("my notes.sql", 1, 1, "logo.png")
    assert [(line.kind, line.number) for line in notes.lines[1:]] == [
        ("same", 9),
        ("removed", 8),
        ("added", 10),
    ]


def test_long_files_are_cut_and_say_by_how_much():
    assert exhibit("changes.diff", DIFF.encode()).left_out == 4
    assert (
        exhibit("log.txt", b"a" * 50 + b"z" * 50) == f"{'a' * 10}\n[… 80 characters left out …]\n{'z' * 10}"
    )
    entries = json.dumps([{"kind": "assistant", "text": str(number)} for number in range(5)]).encode()
    page = exhibit("transcript.json", entries, page=2)
    assert ([passage.text for passage in page.entries], page.total) == (["2", "3"], 5)


@pytest.mark.parametrize("arguments", ["not json", "[1]", "[" * 100_000])
def test_a_tool_call_with_odd_arguments_is_shown_as_it_is(arguments):
    page = exhibit("transcript.json", json.dumps([{"kind": "tool_call", "text": arguments}]).encode())
    assert page.entries[0].text.startswith(arguments[:10])


def test_a_damaged_file_has_no_content():
    assert exhibit("transcript.json", b'[{"kind"') is None


def test_a_tall_pages_thumbnail_is_its_first_screenful():
    page, data = Image.new("RGB", (1280, 8000), "blue"), io.BytesIO()
    page.paste("red", (0, 0, 1280, 720))
    page.save(data, "PNG", compress_level=1)
    small = Image.open(io.BytesIO(thumbnail(data.getvalue())))
    assert small.size == (512, 288)
    assert small.getpixel((256, 287)) == pytest.approx((255, 0, 0), abs=5)


@pytest.mark.parametrize("data", [b"", b"text that is long enough to hold a header", png()[:100]])
def test_a_file_that_is_no_png_has_no_thumbnail(data):
    with pytest.raises(Unreadable):
        thumbnail(data)


def test_rounding_hides_neither_a_failure_nor_a_cost():
    assert [wording.percent(rate) for rate in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
    assert wording.cost(Usage(cost=0.00001)) == "$0.0001"
    assert wording.cost(Usage(cost=2, unpriced_tokens=1)) == "$2.00+"


def test_the_reports_import_no_server_library():
    program = "import sys, evalfarm_scheduler.studio.reports; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"fastapi", "starlette", "redis", "PIL", "boto3"} & set(loaded.split())
