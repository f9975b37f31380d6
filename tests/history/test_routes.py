import json
import os
from urllib.parse import quote

import pytest

from evalfarm.core import layout
from evalfarm.core.api import PushedProject
from evalfarm.core.store.folder import FolderStore
from evalfarm_scheduler.history import History
from tests.farm import Farm
from tests.history.records import a_plan, a_run, an_eval, an_order, run_id

GOOD, BAD = "p" * 10, "f" * 10


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with Farm(tmp_path_factory.mktemp("scheduler"), ["scheduler"], {"EVALFARM_UI": 0}) as running:
        yield running


@pytest.fixture
def add_run(scheduler):
    """Writes a run as another scheduler would."""

    async def add(project, outcomes, age, profile=None):
        plan = a_plan(an_eval(runs=10), project=project, profile=profile)
        record = a_run(plan, outcomes, number=int.from_bytes(os.urandom(6)), age=age)
        await History(FolderStore(scheduler.store)).save(record)
        return record.id

    return add


def send(scheduler, method, path, body=None):
    status, answer = scheduler.request(method, path, body)
    return status, json.loads(answer)


def pushing(*plans):
    return PushedProject(name=plans[0].project, plans=list(plans)).model_dump(mode="json")


async def test_runs_are_listed_a_page_at_a_time(scheduler, add_run):
    ids = [await add_run("listed", GOOD, age) for age in range(5)]
    await add_run("another", GOOD, 1.5)
    page = scheduler.get("/api/runs?project=listed&limit=2&offset=1")
    assert ([run["id"] for run in page["runs"]], page["total"]) == (ids[1:3], 5)
    assert send(scheduler, "GET", "/api/runs?limit=0")[0] == 422


async def test_previous_in_a_comparison_is_the_reference_from_before_the_later_run(scheduler, add_run):
    first = await add_run("compared", GOOD, 3)
    nightly = await add_run("compared", BAD, 2.5, profile="nightly")
    second = await add_run("compared", BAD, 2)
    await add_run("compared", BAD, 1)

    def compared(before, after):
        regressions = scheduler.get(f"/api/runs/{before}/compare/{after}?project=compared")
        return regressions["against"], regressions["regressed"]

    assert compared(first[:8], "latest") == (first, True)
    assert compared("previous", second) == (first, True)
    assert compared("previous", "latest") == (second, False)
    assert compared("previous:nightly", second) == (nightly, False)
    assert compared("previous", first) == (None, False)
    assert send(scheduler, "GET", f"/api/runs/zzz/compare/{first}")[0] == 404


async def test_a_run_that_has_not_ended_can_be_neither_compared_nor_approved(scheduler, add_run):
    store, going = FolderStore(scheduler.store), run_id(1)
    await store.save(layout.plan(going), a_plan(project="going"))
    await store.save(layout.order(going), an_order(1, project="going", private=True))
    ended = await add_run("going", GOOD, 1)
    for status, problem in (
        send(scheduler, "GET", f"/api/runs/{ended}/compare/{going}"),
        send(scheduler, "POST", f"/api/runs/{going}/approve", {}),
    ):
        assert 400 <= status < 500
        assert "has not ended" in problem["detail"]
    assert [run["id"] for run in scheduler.get("/api/runs?project=going")["runs"]] == [going, ended]


@pytest.mark.parametrize("name", ["shop", "team/shop", "Café ?#%", "../up"])
async def test_a_pushed_project_comes_back_whatever_its_name(scheduler, name):
    body = pushing(a_plan(project=name), a_plan(project=name, profile="nightly"))
    await FolderStore(scheduler.store).put(layout.bundle(body["plans"][0]["bundle"]), b"code")
    path = f"/api/projects/{quote(name, safe='')}"
    assert send(scheduler, "PUT", path, body)[0] == 200
    held = scheduler.get(path)
    assert (held["name"], held["plans"]) == (name, body["plans"])
    assert held["pushed_at"]

    status, problem = send(scheduler, "GET", "/api/projects/shpo")
    assert status == 404
    assert f'"{name}"' in problem["detail"] and "evalfarm push" in problem["detail"]


@pytest.mark.parametrize(
    ("plans", "complaint"),
    [
        ([a_plan(project="blog", bundle="never sent")], "has no bundle"),
        ([a_plan(project="blog"), a_plan(project="blog")], "2 plans without a profile"),
        ([a_plan(project="blog"), a_plan(project="shop", profile="x")], '"shop" cannot be pushed as "blog"'),
    ],
)
def test_a_push_that_could_not_run_is_refused(scheduler, plans, complaint):
    status, problem = send(scheduler, "PUT", "/api/projects/blog", pushing(*plans))
    assert status == 422
    assert complaint in problem["detail"]
    assert send(scheduler, "GET", "/api/projects/blog")[0] == 404


@pytest.mark.parametrize("age", ["soon", -1, None])
def test_prune_needs_a_duration(scheduler, age):
    status, problem = send(scheduler, "POST", "/api/prune", {"older_than": age})
    assert status == 422
    assert "is not a duration" in problem["detail"]
