"""What `scripts/soak` runs: the fault suite's checks, over many attempts and under load."""

import argparse
import contextlib
import random
import signal
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.farm import until
from tests.faults.chart import chart_rig
from tests.faults.gates import Gates
from tests.faults.watched import WatchedRun
from tests.processes import family, pss_megabytes

DEFAULT_LEASE = 20
SHOTS_PER_ATTEMPT = 50
FARM_FAULTS = {"worker_lost", "sandbox_lost", "route_down", "store_down", "redis_down", "capture_void"}


def faults(rig, rng, wipes):
    def one():
        return rng.choice([slice(0, 1), slice(1, 2)])

    def during(fault, seconds):
        with fault:
            time.sleep(seconds)

    def remove_sandboxes():
        pods = rig.sandboxes()
        for pod in rng.sample(pods, min(3, len(pods))):
            rig.remove_sandbox(pod, rng.choice(["delete", "evict"]))

    def send_garbage():
        queue = f"evalfarm:queue:{rng.choice(['attempts', 'captures'])}"
        rig.redis().pipeline().hset(f"{queue}.msgs", "garbage", rng.randbytes(40)).rpush(
            queue, "garbage"
        ).execute()

    return {
        "worker killed": lambda: rig.crash("worker", one()),
        "worker paused": lambda: during(rig.paused("worker", one()), rig.lease + 3),
        "capture node killed": lambda: rig.crash("capture-node", one()),
        "browsers killed": rig.kill_browsers,
        "scheduler killed": lambda: rig.crash("scheduler"),
        "scheduler replaced": rig.replace_scheduler,
        "Redis killed": lambda: rig.crash("valkey"),
        "S3 away": lambda: during(rig.storage_away(), 20),
        "routes cut": lambda: during(rig.routes_cut(), 3),
        "sandboxes removed": remove_sandboxes,
        "undecodable message": send_garbage,
        **({"Redis wiped": lambda: rig.redis().flushall()} if wipes else {}),
    }


def soak(options, folder):
    """Two runs: the first has every line checked, and the second also meets wipes, which may lose lines."""
    rng, deadline = random.Random(options.seed), time.monotonic() + options.minutes * 60
    with chart_rig(lease=10, values=["worker.slots=5"]) as rig, Gates(rig.host) as gates:
        for wipes in (False, True):
            run = WatchedRun(rig, gates, folder / f"wipes-{wipes}", runs=-(-options.attempts // 4))
            menu, dealt, began = faults(rig, rng, wipes), Counter(), time.monotonic()
            deck = []
            while run.process.poll() is None and time.monotonic() < deadline:
                time.sleep(rng.uniform(2, 8))
                deck = deck or sorted(
                    rng.sample(list(menu), len(menu)), key=lambda name: name == "Redis wiped"
                )
                dealt[name := deck.pop()] += 1
                print(f"{time.monotonic() - began:5.0f}s {name}", flush=True)
                menu[name]()
                rig.await_health()
            attempts = run.finish_whole(errors=None, lines_may_be_lost=wipes, seconds=1)
            assert {attempt["cause"] for attempt in attempts if attempt["outcome"] == "error"} <= FARM_FAULTS
            lost = Counter(lost["cause"] for attempt in attempts for lost in attempt["abandoned"])
            outcomes = Counter(attempt["outcome"] for attempt in attempts)
            print(f"whole after {dealt.total()} faults in {time.monotonic() - began:.0f} s: {dict(outcomes)}")
            print(f"  faults: {dict(dealt)}\n  abandoned tries: {dict(lost)}", flush=True)


def assert_clean(run, rig):
    record = run.finish(seconds=1800).record
    troubled = [each for each in record["attempts"] if each["outcome"] != "pass" or each["abandoned"]]
    assert not troubled, troubled[0]
    assert "retrying" not in run.log.read_text()
    until(lambda: not rig.sandboxes(), "the last sandbox to go")
    return record


def redis_bytes(rig):
    return rig.redis().info("memory")["used_memory"]


def assert_redis_shrinks(rig, before):
    until(lambda: not rig.redis().keys("evalfarm:run:*"), "the run's events to expire", 180)
    after = redis_bytes(rig)
    print(f"Redis: {before / 1e6:.1f} MB before, {after / 1e6:.1f} MB after, in {rig.redis().dbsize()} keys")
    assert after < before + 2_000_000


def pods(options, folder):
    values = [f"worker.slots={-(-options.pods // 2)}", "env.EVALFARM_EVENT_LINGER=10s"]
    with chart_rig(DEFAULT_LEASE, values) as rig, Gates(rig.host) as gates:
        before, began = redis_bytes(rig), time.monotonic()
        gates.hold("up")
        run = WatchedRun(rig, gates, folder, tag="pods", runs=options.pods)
        gates.await_arrivals("up", options.pods)
        assert len(rig.sandboxes()) == options.pods
        print(f"{options.pods} pods at once after {time.monotonic() - began:.0f} s")
        time.sleep(rig.lease * 1.5)
        print(f"{len(assert_clean(run, rig)['attempts'])} attempts passed, with no error and no lost lease")
        assert_redis_shrinks(rig, before)


def footprint(pid):
    """Megabytes (PSS) and descriptors of a process and all under it."""
    pids, descriptors = family(pid), 0
    for each in pids:
        with contextlib.suppress(OSError):
            descriptors += len(list(Path(f"/proc/{each}/fd").iterdir()))
    return pss_megabytes(pids), descriptors


def captures(options, folder):
    values = ["captureNode.replicas=1", "worker.slots=2", "env.EVALFARM_EVENT_LINGER=10s"]
    with chart_rig(DEFAULT_LEASE, values) as rig, Gates(rig.host) as gates:
        before, began, samples = redis_bytes(rig), time.monotonic(), []
        (node,) = rig.pids("capture-node")
        run = WatchedRun(rig, gates, folder, tag="captures", runs=options.captures // SHOTS_PER_ATTEMPT)
        run.await_line("saved ")
        while run.process.poll() is None:
            samples.append(footprint(node))
            time.sleep(2)
        shots = sum(len(attempt["artifacts"]) for attempt in assert_clean(run, rig)["attempts"])
        print(f"{shots} captures on one node in {time.monotonic() - began:.0f} s, with no error")
        size = len(samples) // 4
        for unit, series in zip(("MB", "descriptors"), zip(*samples, strict=True), strict=True):
            quarters = [statistics.median(series[n * size : (n + 1) * size]) for n in range(4)]
            print(f"  median {unit} by quarter: {', '.join(f'{each:.0f}' for each in quarters)}")
            assert quarters[3] < quarters[1] * 1.15
        assert_redis_shrinks(rig, before)


def recovery(_, folder):
    with chart_rig(DEFAULT_LEASE) as rig, Gates(rig.host) as gates:
        time.sleep(rig.lease)  # a new scheduler expires no lease before that
        gates.hold("working")
        run = WatchedRun(rig, gates, folder)
        gates.await_arrivals("working", 2)
        rig.send("worker", signal.SIGKILL)
        killed = time.monotonic()
        gates.await_arrivals("working", 4)
        print(f"the attempts were at work in new pods {time.monotonic() - killed:.1f} s after the kill")
        run.finish_whole()


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (soak, pods, captures, recovery)}
    parser = argparse.ArgumentParser("scripts/soak")
    parser.add_argument("trial", nargs="?", choices=trials, default="soak")
    for name, default in {"seed": 1, "attempts": 500, "minutes": 30, "pods": 100, "captures": 2000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    kept = Path(tempfile.mkdtemp(prefix="evalfarm-soak-"))
    print(f"The clients' logs are under {kept}", flush=True)
    trials[arguments.trial](arguments, kept)
