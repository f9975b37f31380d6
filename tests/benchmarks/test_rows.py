import pytest

from benchmarks.groups import GROUPS
from benchmarks.rows import Row
from benchmarks.site import Site


@pytest.mark.parametrize(
    ("row", "met", "missed"),
    [
        (Row("time beside a peer", [1, 2, 90], [6, 6, 7]), 3, 3.1),
        (Row("rate beside a peer", [12], [8], "/s"), 1.5, 1.6),
        (Row("time alone", [0.1, 2, 3]), 2, 1.9),
        (Row("rate alone", [300], unit="/s"), 300, 301),
    ],
    ids=lambda value: getattr(value, "work", None),
)
def test_a_target_is_judged_by_the_median_and_in_the_right_direction(row, met, missed):
    assert row.meets(met)
    assert not row.meets(missed)


def test_a_row_shows_its_range_its_ratio_and_each_verdict():
    row = Row("work", [0.002, 0.004, 1.5], [0.05], must=10, goal=20)
    assert str(row) == "| work | 4 ms (2 ms to 1.5 s) | 50 ms | 12.5× | 10×: holds | 20×: **missed** |"


@pytest.mark.slow
def test_a_group_runs_alone_and_measures_something(tmp_path):
    with Site(tmp_path, quick=True) as site:
        rows = list(GROUPS["startup"].measure(site))
    assert [row.must for row in rows] == [0.2, 2, 3]
    assert all(row.samples[0] > 0 for row in rows)
