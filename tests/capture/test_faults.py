"""A capture node, its browser or Redis breaks in mid-shot."""

import os
import signal

import pytest

from tests.capture.shots import GREEN, Shot, site_project
from tests.farm import Farm, Result, needs, until
from tests.models.pilot import pilot
from tests.models.stand_in import StandIn
from tests.processes import browsers_of, descendants, is_alive, proc

pytestmark = pytest.mark.slow

# The browser's request waits at a gate. The body mirrors that gate into a folder of the test's.
EVAL = """
    import asyncio
    from pathlib import Path

    from evalfarm import Environment, evaluate

    GATE = Path(FOLDER)

    async def mirror(c):
        while not (GATE / "open").exists():
            (GATE / "asked").write_text((await c.exec("cat asked")).stdout)
            await asyncio.sleep(0.1)
        await c.write_file("open", "")

    @evaluate("gated", environment=Environment("site", workspace="site"))
    async def gated(c):
        with (GATE / "bodies").open("a") as bodies:
            bodies.write("body\\n")
        await c.write_file("form.html", '<a href=/gated><div style="height: 99px; background: red"></div>')
        app = await c.serve("python3 server.py")
        await asyncio.gather(c.capture(app, name="page", **ARGUMENTS), mirror(c))
"""


SHADER = """
    import asyncio

    from evalfarm import Environment, evaluate

    @evaluate("shader", environment=Environment("site", workspace="site"))
    async def shader(c):
        app = await c.serve("python3 server.py")
        await c.capture(app, name="before")
        endless = asyncio.create_task(c.capture(app, path="/shader.html"))
        await asyncio.sleep(3)
        await c.capture(app, name="beside", timeout=4)
        endless.cancel()
        await asyncio.wait([endless])
"""


class GatedRun:
    started = []

    def __init__(self, farm, folder, **arguments):
        self.folder, self.farm = folder, farm
        evals = EVAL.replace("FOLDER", repr(str(folder)))
        evals = evals.replace("ARGUMENTS", repr({"path": "/gated", **arguments}))
        self.project = site_project(folder / folder.name, evals, farm.client_env)
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = self.project.start("run", "--json", "--out", folder / "out", stderr=log)
        self.started.append(self.process)

    def count(self, name):
        path = self.folder / name
        return len(path.read_text().splitlines()) if path.exists() else 0

    def await_request(self, number=1):
        until(lambda: self.count("asked") >= number, f"the browser's request {number}")

    def await_line(self, text):
        until(lambda: text in self.log.read_text(), f"the line {text!r}")

    def finish(self):
        (self.folder / "open").touch()
        stdout, _ = self.process.communicate()
        result = Result(self.process.returncode, stdout, self.log.read_text(), self.folder / "out")
        return Shot(result, result.attempt("gated"))

    def stored(self, shot):
        folder = self.farm.store / "runs" / shot.result.record["id"]
        return sorted(path.name for path in folder.rglob("artifacts/*"))


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    needs("chromium")
    with StandIn(pilot) as models:
        env = {"EVALFARM_LEASE": 4, **models.environ}
        with Farm(tmp_path_factory.mktemp("faults"), ("scheduler", "worker"), env) as running:
            yield running


@pytest.fixture(autouse=True)
def end_runs():
    yield
    while GatedRun.started:
        with GatedRun.started.pop() as process:
            process.terminate()


@pytest.fixture
def node(farm):
    """The farm's only capture node, which is started anew if an earlier test ended it."""
    alive = [each for each in farm.services.get("capture-node", []) if each.process.poll() is None]
    return alive[0] if alive else farm.add("capture-node")


def assert_only_the_capture_was_repeated(run, shot, because):
    assert (shot.attempt["outcome"], shot.attempt["tries"], run.count("bodies")) == ("pass", 1, 1)
    assert shot.color() == GREEN
    assert run.stored(shot) == ["page~2.png"]
    assert f"retrying page (shot 2 of 3): {because}" in shot.result.output


def test_a_killed_browser_costs_only_the_shot(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path)
    run.await_request()
    os.kill(browsers_of(node.process.pid)[-1], signal.SIGKILL)
    run.await_request(2)
    assert_only_the_capture_was_repeated(run, run.finish(), "the browser ended")
    metrics = node.get("/metrics")
    for line in ('captures_total{result="void"} 1', 'captures_total{result="saved"} 1', "restarts_total 1"):
        assert line in metrics
    (picture,) = farm.store.rglob("page~2.png")
    assert f"evalfarm_upload_bytes_total {picture.stat().st_size}" in metrics


def test_a_browser_that_hangs_is_replaced_and_the_app_is_not_blamed(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path, timeout=5)
    run.await_request()
    os.kill(browsers_of(node.process.pid)[-1], signal.SIGSTOP)
    run.await_line("retrying")
    assert_only_the_capture_was_repeated(run, run.finish(), "the browser hung")


def test_an_endless_shader_on_one_page_fails_no_other(farm, node, tmp_path):
    result = site_project(tmp_path / "shader", SHADER, farm.client_env).run()
    beside = Shot(result, result.attempt("shader"), "beside")
    assert (beside.attempt["outcome"], beside.color()) == ("pass", GREEN)
    assert "retrying beside (shot 2 of 3): the browser's graphics hung" in result.output


def test_three_void_shots_are_an_error_and_never_a_failure(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path)
    for number in (1, 2, 3):
        run.await_request(number)
        for pid in descendants(node.process.pid):
            if b"--type=renderer" in proc(pid, "cmdline"):
                os.kill(pid, signal.SIGKILL)
    attempt = run.finish().attempt
    assert (attempt["outcome"], attempt["cause"], attempt["artifacts"]) == ("error", "capture_void", [])
    assert "void 3 times, the last because the page's process was lost" in attempt["reason"]


def test_a_journey_that_has_sent_input_is_redone_only_in_a_fresh_sandbox(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path, path="/form.html", instructions="click red", model="openai-chat:pilot")
    run.await_request()
    os.kill(browsers_of(node.process.pid)[-1], signal.SIGKILL)
    until(lambda: run.count("bodies") == 2, "a second try")
    shot = run.finish()
    (abandoned,) = shot.attempt["abandoned"]
    assert (shot.attempt["outcome"], abandoned["cause"]) == ("pass", "journey_interrupted")
    assert abandoned["usage"]["input_tokens"] > 0
    assert "retrying page" not in shot.result.output


def test_a_shot_survives_a_restart_of_redis(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path)
    run.await_request()
    farm.redis.stop()
    farm.redis.start()
    shot = run.finish()
    assert (shot.attempt["outcome"], run.stored(shot)) == ("pass", ["page.png"])


def test_a_paused_nodes_late_shot_changes_nothing(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path)
    run.await_request()
    node.send(signal.SIGSTOP)
    run.await_line("retrying")
    (tmp_path / "open").touch()
    node.send(signal.SIGCONT)
    assert_only_the_capture_was_repeated(run, run.finish(), "its capture node went silent")


def test_a_killed_node_costs_only_the_shot_and_the_wait_for_another_is_on_no_clock(farm, node, tmp_path):
    run = GatedRun(farm, tmp_path, timeout=5)
    run.await_request()
    left_behind = descendants(node.process.pid)
    node.stop(signal.SIGKILL)
    run.await_line("waiting for a capture node: none is running")
    until(lambda: not any(map(is_alive, left_behind)), "the killed node's browser to end")
    farm.add("capture-node")
    assert_only_the_capture_was_repeated(run, run.finish(), "its capture node went silent")
    assert farm.redis.client().keys("*:shot:*") == []


def test_a_capture_says_when_it_waits_for_a_busy_node(farm, node, tmp_path):
    node.stop()
    farm.add("capture-node", EVALFARM_CAPTURE_SLOTS=1)
    first = GatedRun(farm, tmp_path / "first")
    first.await_request()
    second = GatedRun(farm, tmp_path / "second")
    second.await_line("waiting for a capture node: all are busy")
    assert [run.finish().attempt["outcome"] for run in (first, second)] == ["pass", "pass"]
