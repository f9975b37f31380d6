"""From the command to the stored PNG: on one machine, and on Kubernetes with S3 by each route."""

import hashlib
import io
import os

import pytest
from PIL import Image

from tests.farm import Farm, Project, needs, until
from tests.sandboxes.cluster import pods
from tests.sandboxes.rig import BUSYBOX, on_kubernetes

COLOURS = [(255 * (n & 1), 255 * (n >> 1 & 1), 64 + 128 * (n >> 2)) for n in range(8)]

EVALS = """
    import asyncio
    from pathlib import Path

    from evalfarm import Environment, agents, evaluate, expect, group

    COLOURS = {colours}
    MEETING = Path({meeting!r})
    SERVE = "if command -v python3; then python3 -m http.server 5173; else httpd -f -p 5173; fi"
    page = Environment("page", workspace="app", image={image!r})


    @evaluate("colours", runs=8, environment=page)
    async def colours(c):
        await c.write_file("index.html", f'<body style="background: rgb{{COLOURS[c.attempt.number - 1]}}">')
        app = await c.serve(SERVE, 5173)
        (MEETING / c.attempt.id).touch()
        while len(list(MEETING.iterdir())) < 8:
            await asyncio.sleep(0.05)
        await c.capture(app)


    with group("starts", tags=["others"]):

        @evaluate("by setup", environment=page.extend("serving", setup=[SERVE + " &"]))
        async def by_setup(c):
            expect((await c.capture(5173)).text, "text").to_contain("as sent")

        @evaluate("by the agent", environment=page, agent=agents.Command("cat > index.html; " + SERVE + " &"))
        async def by_the_agent(c):
            expect((await c.send("as edited")).diff, "diff").to_contain("+as edited")
            expect((await c.capture(5173)).text, "text").to_contain("as edited")

        @evaluate("crashes", environment=page)
        async def crashes(c):
            await c.capture(await c.serve("echo no such module; exit 1"))

        @evaluate("bad setup", environment=page.extend("broken", setup=["echo no lock file; exit 9"]))
        async def bad_setup(c):
            pass
"""

ON_KUBERNETES = """
    from evalfarm import Environment, evaluate

    absent = Environment("absent", image="localhost/no-such-image:dev")

    @evaluate("no image", environment=absent, tags=["others"])
    async def no_image(c):
        pass

    @evaluate("eats memory", environment=Environment("small", memory="64Mi"), tags=["others"])
    async def eats_memory(c):
        await c.exec("tail /dev/zero")
"""


def project_in(folder, env, image=None, **files):
    (meeting := folder / "meeting").mkdir()
    evals = EVALS.format(colours=COLOURS, meeting=str(meeting), image=image)
    files = {"app/index.html": "as sent", "evals/page_eval.py": evals, **files}
    return Project(folder / f"project-{os.urandom(4).hex()}", files, env)


def assert_each_has_its_colour(result, read):
    assert result.code == 0, result.output
    attempts = result.attempts("colours")
    assert [attempt["number"] for attempt in attempts] == list(range(1, 9))
    for attempt, colour in zip(attempts, COLOURS, strict=True):
        (artifact,) = attempt["artifacts"]
        png = read(attempt, artifact["path"])
        assert hashlib.sha256(png).hexdigest() == artifact["sha256"]
        assert Image.open(io.BytesIO(png)).convert("RGB").getcolors() == [(1280 * 720, colour)]


def test_eight_attempts_on_one_port_each_get_their_own_colour_locally(tmp_path, farm):
    needs("chromium")
    result = project_in(tmp_path, farm.client_env).run("-k", "colours", "--concurrency", "8")
    assert_each_has_its_colour(result, lambda attempt, path: result.file(attempt, path).read_bytes())


@pytest.mark.cluster
@pytest.mark.parametrize("route", ["port-forward", "direct"])
def test_a_run_goes_from_the_command_through_pods_and_a_capture_node_to_s3(tmp_path, namespace, s3, route):
    needs("chromium")
    settings = on_kubernetes(namespace, route=route)
    bucket = settings["farm_id"]
    s3.client().create_bucket(Bucket=bucket)
    env = {**s3.env(bucket), **{f"EVALFARM_{name.upper()}": value for name, value in settings.items()}}
    with Farm(tmp_path, env=env) as farm:
        project = project_in(tmp_path, farm.client_env, BUSYBOX, **{"evals/pod_eval.py": ON_KUBERNETES})
        result = project.run("-k", "colours", "--concurrency", "8")

        def stored(attempt, path):
            key = f"runs/{result.record['id']}/{attempt['dir']}/{path}"
            return s3.client().get_object(Bucket=bucket, Key=key)["Body"].read()

        assert_each_has_its_colour(result, stored)
        assert 'evalfarm_captures_total{result="saved"} 8.0' in farm.services["capture-node"][0].get(
            "/metrics"
        )

        others = project.run("--tag", "others")
        until(lambda: not pods(namespace, bucket), "the pods to go")
    attempts = {each["eval"].split("/")[-1].strip(): each for each in others.record["attempts"]}
    assert others.code == 1, others.output
    assert {name: (each["outcome"], each["cause"], each["tries"]) for name, each in attempts.items()} == {
        "by setup": ("pass", None, 1),
        "by the agent": ("pass", None, 1),
        "crashes": ("fail", "capture_failed", 1),
        "bad setup": ("error", "setup_failed", 1),
        "no image": ("error", "image_missing", 1),
        "eats memory": ("fail", "limit", 1),
    }
    assert "no such module" in attempts["crashes"]["app_output"]
    for words in ("no such module", "no lock file", "no-such-image:dev", "memory limit of 64Mi"):
        assert words in others.stderr
