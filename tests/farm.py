"""Real servers, real farms and the real command, for tests."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent
EVALFARM = str(Path(sys.executable).with_name("evalfarm"))
TOKEN = "the-tests-token"
S3_KEYS = {
    "AWS_ACCESS_KEY_ID": "tests",
    "AWS_SECRET_ACCESS_KEY": "tests-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
}

_OTHER_NAMES = {"chromium": ["chromium-headless-shell"], "redis-server": ["valkey-server"]}
_CLUSTER_HOME = Path(os.environ.get("DEV_CLUSTER_HOME", "/var/lib/dev-cluster"))


def needs(program):
    """The program's path. Skips the test without it, which `scripts/test --cluster` counts as a failure."""
    path = os.pathsep.join([os.environ["PATH"], str(_CLUSTER_HOME / "services/bin")])
    for name in [*_OTHER_NAMES.get(program, []), program]:
        if found := shutil.which(name, path=path):
            return found
    pytest.skip(f"{program} is not installed")


def free_port():
    """From below the range that the kernel hands out, so that no connection takes it in the meantime."""
    while True:
        port = 10_000 + int.from_bytes(os.urandom(2)) % 10_000
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def until(condition, what="the condition", seconds=90):
    """Waits until `condition()` is true, and gives its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def environment(**extra):
    """The tests' own variables, less anything that could reach a real farm, bucket or model."""
    foreign = ("EVALFARM_", "AWS_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "TYPESAFE_", "GITHUB_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return {
        **kept,
        "AWS_EC2_METADATA_DISABLED": "true",
        "COLUMNS": "160",
        **{k: str(v) for k, v in extra.items()},
    }


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Daemon:
    """A process that a test starts, signals and starts again. Its output goes to `log`."""

    def __init__(self, command, log, env=None, cwd=None):
        self.command, self.log, self._env, self.cwd = [str(part) for part in command], log, env, cwd
        self.process = None

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self._env, cwd=self.cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        until(self._is_up_or_dead, f"{self.command[0]} to start")
        return self

    def is_up(self):
        return True

    def send(self, number):
        self.process.send_signal(number)

    def stop(self, number=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.send(number)
            self.send(signal.SIGCONT)
            try:
                self.process.wait(60)
            finally:
                self.process.kill()

    def output(self):
        return self.log.read_text(errors="replace")

    def _is_up_or_dead(self):
        assert self.process.poll() is None, f"{self.command} exited:\n{self.output()}"
        return self.is_up()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def __exit__(self, *_):
        self.stop()


class Redis(Daemon):
    """Keeps an append-only file, so that it survives `stop` and `start`."""

    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", "", "--appendonly", "yes"]
        super().__init__([needs("redis-server"), *options, "--dir", folder], folder / "redis.log")

    def is_up(self):
        return is_listening(self.port)

    def client(self):
        import redis

        return redis.Redis.from_url(self.url, decode_responses=True)


class S3(Daemon):
    """SeaweedFS. `env(bucket)` gives the variables that point a farm at it."""

    def __init__(self, folder):
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        ports = {"master.port": free_port(), "volume.port": free_port(), "filer.port": free_port()}
        command = [needs("weed"), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += [f"-s3.port={self.port}", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64"]
        command += ["-volume.max=200", "-master.telemetry=false", *(f"-{k}={v}" for k, v in ports.items())]
        super().__init__(command, folder / "weed.log", environment(**S3_KEYS), folder)

    def is_up(self):
        return is_listening(self.port)

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)  # it takes ten seconds to stop politely

    def env(self, bucket):
        return {**S3_KEYS, "EVALFARM_STORE": f"s3://{bucket}", "EVALFARM_S3_ENDPOINT": self.endpoint}

    def client(self):
        import boto3

        keys = {name.lower(): value for name, value in S3_KEYS.items() if "KEY" in name}
        return boto3.client("s3", endpoint_url=self.endpoint, region_name="us-east-1", **keys)

    def keys(self, bucket, prefix=""):
        pages = self.client().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]


class Service(Daemon):
    """`evalfarm scheduler`, `worker` or `capture-node`."""

    def __init__(self, name, log, env):
        self.metrics_port = free_port()
        super().__init__(
            [EVALFARM, name], log, {**env, "EVALFARM_METRICS_PORT": str(self.metrics_port)}, log.parent
        )

    def is_up(self):
        try:
            return bool(self.get("/readyz"))
        except OSError:
            return False

    def get(self, path):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}{path}", timeout=30) as answer:
            return answer.read().decode()


class Farm(contextlib.ExitStack):
    """A shared farm of plain processes, with a Redis of its own. Enter it to start it.

    `env` holds further settings, such as `S3.env(...)`. The store is otherwise the folder `farm.store`.
    """

    def __init__(self, folder, services=("scheduler", "worker", "capture-node"), env=None):
        super().__init__()
        self.folder, self._names = folder, services
        self.store = folder / "store"
        self.redis = Redis(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client_env = {"EVALFARM_SERVER": self.url, "EVALFARM_TOKEN": TOKEN}
        settings = {"EVALFARM_REDIS_URL": self.redis.url, "EVALFARM_STORE": self.store, "EVALFARM_DRAIN": 0}
        self.env = environment(
            **{**settings, "EVALFARM_PORT": self.port, "EVALFARM_TOKEN": TOKEN, **(env or {})}
        )
        self.services = {}

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self.enter_context(self.redis)
            for name in self._names:
                self.add(name)
            undo.pop_all()
        return self

    def add(self, name, **env):
        """Starts one more service. `farm.services[name]` lists them."""
        started = self.services.setdefault(name, [])
        log = self.folder / f"{name}-{len(started)}.log"
        started.append(
            self.enter_context(Service(name, log, {**self.env, **{k: str(v) for k, v in env.items()}}))
        )
        return started[-1]

    def request(self, method, path, body=None, token=TOKEN, headers=None):
        """Gives the status and the body's bytes. A dict is sent as JSON."""
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        if isinstance(body, dict):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=120) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    def get(self, path):
        status, body = self.request("GET", path)
        assert status == 200, body
        return json.loads(body)


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    #: The `--out` folder, for `Project.run`.
    out: Path | None = None

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def record(self):
        assert self.stdout.startswith("{"), self.output
        return json.loads(self.stdout)

    def attempts(self, eval_name):
        return [attempt for attempt in self.record["attempts"] if attempt["eval"] == eval_name]

    def attempt(self, eval_name):
        (attempt,) = self.attempts(eval_name)
        return attempt

    def file(self, attempt, path):
        return self.out / attempt["dir"] / path


class Project:
    """A folder of evals, and the command run in it. `env` goes to every command: see `Farm.client_env`."""

    def __init__(self, root, files=None, env=None):
        self.root, self.env = root, env or {}
        self._runs = 0
        self.write({"evalfarm.toml": "", **(files or {})})

    def write(self, files):
        """Text is dedented."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return self

    def start(self, *arguments, env=None, **popen):
        """The running command, with pipes for text."""
        return subprocess.Popen(
            [EVALFARM, *map(str, arguments)],
            cwd=self.root,
            env=environment(**{**self.env, **(env or {})}),
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen},
        )

    def command(self, *arguments, env=None):
        with self.start(*arguments, env=env) as process:
            try:
                stdout, stderr = process.communicate()
            finally:
                process.kill()
        return Result(process.returncode, stdout, stderr)

    def run(self, *arguments, env=None):
        """`evalfarm run --json --out`."""
        self._runs += 1
        out = self.root.with_name(f"{self.root.name}-out-{self._runs}")
        result = self.command("run", "--json", "--out", out, *arguments, env=env)
        result.out = out
        return result
