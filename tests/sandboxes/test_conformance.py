"""What every kind of sandbox must do, on every route."""

import asyncio
import contextlib
import hashlib
import random

import pytest
import pytest_asyncio

from evalfarm.core.errors import RouteDown, SetupFailed
from evalfarm.core.records.attempt import OUTPUT_PATH
from evalfarm.core.routes import DialFailed, RelayAddress
from evalfarm.core.tasks import alongside
from evalfarm.errors import FileMissing, UsageError
from evalfarm_guest import wire
from tests.sandboxes.rig import BUSYBOX, eventually, scissors

pytestmark = pytest.mark.asyncio(loop_scope="module")

MIB = 1024 * 1024
SECRET = "hunter2-a1b2c3d4e5f6"


@pytest.fixture(scope="module")
def web(place):
    """The command of a web server that logs its requests. It takes a port."""
    return "httpd -vv -f -p" if place.get("sandbox_image") == BUSYBOX else "python3 -m http.server"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def rig(site, web, tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "app/empty/inner").mkdir(parents=True)
    (root / "app/index.html").write_text("hello")
    (root / "app/naïve name.txt").write_text("spaces")
    (root / "app/run.sh").write_text("#!/bin/sh\necho ran")
    (root / "app/run.sh").chmod(0o755)
    (root / "app/link").symlink_to("index.html")
    (root / "app/dangling").symlink_to("/no/where")
    (root / "hidden").mkdir()
    (root / "hidden/test.sh").write_text("echo hidden")
    (root / "outside").symlink_to(tmp_path_factory.mktemp("outside"))
    async with site.start(
        root=root,
        workspace="app",
        files={"deep/er/note.txt": b"note", "/tmp/elsewhere": b"there"},
        env={"GREETING": "hi"},
        values={"API_KEY": SECRET},
        setup=["echo first > order", "echo second >> order; echo set up", f"{web} 7000 &"],
    ) as started:
        yield started


async def living(rig, words):
    """How many processes have exactly this command line."""
    lines = await rig.output("for p in /proc/[0-9]*; do tr '\\0' ' ' < $p/cmdline; echo; done 2>/dev/null")
    return [line.strip() for line in lines.splitlines()].count(words)


async def test_a_command_gives_its_code_and_both_streams(rig):
    result = await rig.run("echo out; echo err >&2; exit 3")
    assert (result.exit_code, result.stdout, result.stderr) == (3, "out\n", "err\n")
    assert not result.timed_out and not result.truncated
    assert (await rig.run("kill -TERM $$")).exit_code == 143


async def test_a_command_has_its_variables_and_folder_and_none_of_the_guests(rig):
    assert await rig.output("echo $GREETING $X; pwd", env={"X": "x"}, cwd="deep") == "hi x\n/workspace/deep\n"
    names = {line.partition("=")[0] for line in (await rig.output("env")).splitlines()}
    assert not names & {"PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "LC_CTYPE"}
    assert await rig.run('touch "$HOME/writable"')


async def test_a_missing_folder_fails_the_command_and_is_named(rig):
    result = await rig.run("echo ran", cwd="no such folder")
    assert result.exit_code != 0 and not result.stdout and "no such folder" in result.stderr


@pytest.mark.parametrize(
    "command", ["echo \0", "echo " + "x" * 200_000, "echo \ud800"], ids=["nul", "long", "lone"]
)
async def test_a_command_that_cannot_be_run_is_a_usage_error(rig, command):
    with pytest.raises(UsageError):
        await rig.run(command)


async def test_the_workspace_keeps_run_bits_links_and_empty_folders(rig):
    assert await rig.output("./run.sh; ls empty") == "ran\ninner\n"
    assert await rig.output("readlink link; readlink dangling") == "index.html\n/no/where\n"
    assert await rig.output("cat 'naïve name.txt' deep/er/note.txt /tmp/elsewhere") == "spacesnotethere"
    assert not await rig.run("test -x index.html")


async def test_setup_runs_in_order_and_a_step_that_ends_in_an_ampersand_keeps_running(rig):
    assert await rig.output("cat order") == "first\nsecond\n"
    assert await rig.get(7000, "/index.html?from=setup") == b"hello"


async def test_a_server_put_in_the_background_lives_on_and_can_still_write(rig, web):
    assert await rig.output(f"{web} 7001 & echo ok") == "ok\n"
    for number in range(3):
        assert await rig.get(7001, f"/{number}.missing")
    await eventually(lambda: mentions(rig, "/2.missing"))


async def mentions(rig, text):
    return text in await rig.commands.app_output()


async def test_app_output_covers_every_way_to_start_an_app(rig):
    await rig.get(7000, "/by-setup")
    await rig.serve("echo by-serve; sleep 600")
    await rig.background("echo by-background >&2")
    await rig.run("(sleep 0.1; echo by-ampersand) &")
    await rig.commands.follow("(sleep 0.1; echo by-agent) &", len, label="agent")
    await rig.run("(echo by-log-file; exec sleep 600) > /tmp/server.log 2>&1 &")
    await rig.run("echo by-no-app")

    async def kept():
        await rig.commands.app_output()
        return rig.attachments[OUTPUT_PATH].decode()

    async def has_all():
        lines = (await kept()).splitlines()
        wanted = {"by-serve", "by-background", "by-ampersand", "by-agent", "by-log-file", "set up"}
        return wanted <= set(lines) and any("/by-setup" in line for line in lines)

    await eventually(has_all)
    assert "by-no-app" not in await kept()


async def test_a_served_process_has_a_port_and_logs_and_can_be_killed(rig, web):
    process, port = await rig.serve(f"echo on $PORT; {web} $PORT")
    assert await rig.get(port, "/index.html") == b"hello"
    assert f"on {port}\n" in await rig.call("logs", process=process)
    assert await rig.commands.exited(process) is None
    await rig.call("kill", process=process)
    assert "exited with 137" in await eventually(lambda: rig.commands.exited(process))
    with pytest.raises(DialFailed):
        await rig.routes.dial(rig.sandbox.relay, "localhost", port)
    assert (await rig.serve("true"))[1] != port


async def test_a_served_process_has_exited_only_when_all_that_it_started_has(rig):
    process, _ = await rig.serve("(until [ -e stop ]; do sleep 0.05; done; echo last words) & echo started")
    await eventually(lambda: rig.call("logs", process=process))
    assert await rig.commands.exited(process) is None
    await rig.run("touch stop")

    async def has_last_words():
        return (await rig.commands.exited(process) or "").endswith("started\nlast words")

    await eventually(has_last_words)


async def test_output_that_is_not_utf8_or_is_split_within_a_character_keeps_its_valid_text(rig):
    result = await rig.output(r"printf 'a\377\376b caf\303'; sleep 0.1; printf '\251 \360\237\231\202'")
    assert result == "a\ufffd\ufffdb café 🙂"


async def test_output_over_the_limit_keeps_its_head_and_tail_in_bounded_memory(rig):
    result = await rig.run("echo first; yes é | dd bs=64k count=3200 iflag=fullblock 2>&-; echo; echo last")
    assert result.truncated and result.stdout.startswith("first\né\n") and result.stdout.endswith("\nlast\n")
    assert 9 * MIB < len(result.stdout.encode()) <= 10 * MIB and "\ufffd" not in result.stdout[:-10]
    peak_kib = int((await rig.output("grep VmHWM /proc/1/status")).split()[1])
    assert peak_kib < 100 * 1024


async def test_output_at_the_limit_is_whole(rig):
    result = await rig.run(f"head -c {10 * MIB} /dev/zero")
    assert (len(result.stdout), result.truncated) == (10 * MIB, False)


async def test_a_followed_command_loses_no_output_past_the_limit(rig):
    pieces = []
    result = await rig.commands.follow(
        "cat; head -c 30000000 /dev/zero; echo no >&2", pieces.append, stdin=b"in"
    )
    assert b"".join(pieces) == b"in" + bytes(30_000_000)
    assert (result.exit_code, result.stderr) == (0, "no\n")


async def test_a_followed_commands_standard_error_comes_too_until_the_limit(rig):
    pieces = []
    result = await rig.commands.follow("head -c 30000000 /dev/zero >&2; echo last >&2", len, pieces.append)
    assert 10 * MIB <= sum(map(len, pieces)) <= 11 * MIB
    assert result.stderr.endswith("last\n")


async def test_48_mib_arrive_on_standard_input(rig):
    data = random.Random(1).randbytes(MIB + 1) * 48
    assert (await rig.output("md5sum", stdin=data)).split()[0] == hashlib.md5(data).hexdigest()
    assert await rig.output("echo unread", stdin=data[: 2 * MIB]) == "unread\n"
    assert await rig.output("cat") == ""


async def test_a_file_of_100_mib_goes_in_and_out(rig):
    data = random.Random(2).randbytes(MIB + 1) * 100
    await rig.call("write_file", path="/tmp/large", data=data)
    assert (await rig.output("md5sum /tmp/large")).split()[0] == hashlib.md5(data).hexdigest()
    assert hashlib.md5(await rig.call("read_file", path="/tmp/large")).digest() == hashlib.md5(data).digest()
    await rig.run("rm /tmp/large")


async def test_writing_a_file_makes_its_folders_and_keeps_its_run_bit(rig):
    await rig.call("write_file", path="new/er/script", data=b"")
    assert await rig.call("read_file", path="/workspace/new/er/script") == b""
    await rig.run("chmod +x new/er/script")
    await rig.call("write_file", path="new/er/script", data=b"#!/bin/sh\necho again")
    assert await rig.output("new/er/script") == "again\n"


@pytest.mark.parametrize("path", ["absent", "empty", "dangling", "pipe", "/dev/zero"])
async def test_what_is_no_file_is_missing_and_holds_nothing_up(rig, path):
    await rig.run("mkfifo pipe")
    with pytest.raises(FileMissing, match=path):
        await rig.call("read_file", path=path)


async def test_a_file_over_the_limit_or_in_a_bad_place_is_refused(rig):
    await rig.output("truncate -s 600M /tmp/sparse; mkfifo /tmp/pipe")
    with pytest.raises(UsageError, match="512 MiB"):
        await rig.call("read_file", path="/tmp/sparse")
    for path in ("empty", "/tmp/pipe", "index.html/below"):
        with pytest.raises(UsageError, match=path):
            await rig.call("write_file", path=path, data=b"x")


async def test_an_upload_replaces_a_link_that_lies_in_its_way(rig):
    await rig.output("mkdir checks; ln -s /dev/null checks/test.sh; echo mine > checks/other")
    await rig.call("upload", project_path="hidden", path="checks")
    await rig.call("upload", project_path="hidden/test.sh", path="single/")
    assert (
        await rig.output("sh checks/test.sh; sh single/test.sh; cat checks/other") == "hidden\nhidden\nmine\n"
    )


@pytest.mark.parametrize("path", ["absent", "..", "outside"])
async def test_only_the_projects_own_files_can_be_uploaded(rig, path):
    with pytest.raises(UsageError, match="the project has no"):
        await rig.call("upload", project_path=path, path="taken")


async def test_a_timeout_ends_the_command_and_all_that_it_started(rig):
    result = await rig.run("echo began; (setsid sleep 300 &); sleep 300 & sleep 300", timeout=1)
    assert result.timed_out and not result and result.stdout == "began\n"
    assert await living(rig, "sleep 300") == 0


async def test_a_commands_own_exit_124_is_no_timeout(rig):
    result = await rig.run("exit 124", timeout=60)
    assert (result.exit_code, result.timed_out) == (124, False)


async def test_a_background_command_ends_at_its_timeout(rig):
    process = await rig.background("sleep 301", timeout=0.1)
    assert "exited with 137" in await eventually(lambda: rig.commands.exited(process))


async def test_a_cancelled_command_is_ended(rig):
    async with alongside(rig.run("sleep 302; true")):
        await eventually(lambda: living(rig, "sleep 302"))

    async def gone():
        return not await living(rig, "sleep 302")

    await eventually(gone)


async def test_many_commands_at_once_keep_their_own_codes_and_leave_no_zombie(rig):
    results = await asyncio.gather(*(rig.run(f"(true &); echo {n}; exit {n}") for n in range(100)))
    assert [(result.exit_code, result.stdout) for result in results] == [(n, f"{n}\n") for n in range(100)]

    async def no_zombie():
        return not (await rig.run("grep -l '^State:.Z' /proc/[0-9]*/status")).stdout

    await eventually(no_zombie)


async def test_secrets_reach_every_command_and_are_blanked_in_what_comes_back(rig):
    assert await rig.run(f'test "$API_KEY" = {SECRET}')
    result = await rig.run("echo $API_KEY | tee key; echo $API_KEY >&2")
    process = await rig.background("echo $API_KEY")
    assert (result.stdout, result.stderr) == ("[redacted]\n", "[redacted]\n")
    assert await eventually(lambda: rig.call("logs", process=process)) == "[redacted]\n"
    assert await rig.call("read_file", path="key") == b"[redacted]\n"
    for text in (await rig.commands.app_output(), await rig.workspace.diff()):
        assert "[redacted]" in text and SECRET not in text


async def test_no_part_of_a_secret_shows_where_output_is_cut(rig):
    result = await rig.run("yes $API_KEY | head -n 600000")
    lines = {line for line in result.stdout.splitlines() if "left out" not in line}
    assert result.truncated and all(line in "[redacted]" for line in lines)


async def test_the_diff_needs_no_git(rig):
    await rig.run("echo changed > deep/er/note.txt")
    assert "-note\n\\ No newline at end of file\n+changed\n" in await rig.workspace.diff()


async def test_the_relay_carries_a_large_file_on_many_streams_at_once(rig):
    data = random.Random(3).randbytes(3 * MIB)
    await rig.call("write_file", path="asset", data=data)
    assert all(body == data for body in await asyncio.gather(*(rig.get(7000, "/asset") for _ in range(6))))


async def test_the_relay_carries_the_end_of_input_and_the_answer_after_it(rig, place):
    python = (
        "import hashlib, socket; c, _ = socket.create_server(('127.0.0.1', 7002)).accept(); "
        "c.sendall(hashlib.md5(c.makefile('rb').read()).hexdigest().encode())"
    )
    await rig.background(
        "nc -l -p 7002 -e md5sum" if place.get("sandbox_image") == BUSYBOX else f'python3 -c "{python}"'
    )
    data = random.Random(4).randbytes(MIB + 1) * 24
    reader, writer = await rig.dial(7002)
    with contextlib.closing(writer):
        writer.write(data)
        await writer.drain()
        writer.write_eof()
        assert (await reader.read())[:32].decode() == hashlib.md5(data).hexdigest()
    await writer.wait_closed()


async def test_a_stream_that_is_used_again_carries_nothing_over_from_an_abandoned_download(rig):
    await rig.run("head -c 30000000 /dev/zero > endless; printf next > next")
    await rig.get(7000)
    free = asyncio.Queue()
    first = await rig.routes.open_relay(rig.sandbox.relay)
    reader, writer = await first.dial("localhost", 7000, free.put_nowait)
    writer.write(b"GET /endless HTTP/1.0\r\n\r\n")
    await reader.readexactly(MIB)
    writer.close()
    with pytest.raises(DialFailed):
        await (await free.get()).dial("localhost", 7999, free.put_nowait)
    reader, writer = await (await free.get()).dial("localhost", 7000, free.put_nowait)
    with contextlib.closing(writer):
        writer.write(b"GET /next HTTP/1.0\r\n\r\n")
        answer = await reader.read()
    assert answer.startswith(b"HTTP/1.") and answer.endswith(b"\r\n\r\nnext")
    assert await free.get() is first
    first.close()


async def test_a_closed_port_is_not_a_broken_route_and_a_broken_route_is_not_an_end(rig):
    with pytest.raises(DialFailed, match="localhost:7999"):
        await rig.routes.dial(rig.sandbox.relay, "localhost", 7999)
    with scissors(rig.routes) as cut:
        reader, _ = await rig.dial(7000)
        spare = await rig.routes.open_relay(rig.sandbox.relay)
        cut()
    with pytest.raises(RouteDown):
        await reader.read()
    with pytest.raises(RouteDown):
        await spare.dial("localhost", 7000)


async def test_a_wrong_token_gets_nowhere_and_the_relays_token_runs_nothing(rig):
    relay = rig.sandbox.relay
    with pytest.raises(RouteDown):
        await rig.routes.dial(RelayAddress(route=relay.route, token="wrong"), "localhost", 7000)
    stream = await rig.routes.open(relay.route, relay.token)
    await stream.send(
        wire.pack((1, (), "put", {"entries": [("file", "planted", 0o644, b"")], "pristine": False}))
    )
    with pytest.raises(RouteDown):
        await stream.receive()
    await stream.close()
    assert not await rig.run("test -e planted")


async def test_a_route_cut_again_and_again_repeats_nothing_and_loses_nothing(site):
    outages = []

    @contextlib.contextmanager
    def on_outage():
        outages.append("began")
        yield
        outages.append("ended")

    async def cut_again_and_again(cut):
        chance = random.Random(5)
        for attached in range(1, 9):
            while outages.count("ended") < attached:
                await asyncio.sleep(0.005)
            await asyncio.sleep(chance.uniform(0, 0.08))
            assert cut()

    long = "echo once >> {0}; i=0; until [ -e done ]; do i=$((i+1)); seq 1000; sleep 0.01; done; echo $i >&2"
    data = random.Random(6).randbytes(3 * MIB)
    pieces, appended = [], 0
    with scissors(site.routes) as cut:
        async with site.start(hooks={"on_outage": on_outage}) as rig, asyncio.TaskGroup() as group:
            waited = group.create_task(rig.run(long.format("waited")))
            followed = group.create_task(rig.commands.follow(long.format("followed"), pieces.append))
            await eventually(lambda: rig.run("test -e waited -a -e followed"))
            cutting = group.create_task(cut_again_and_again(cut))
            while not cutting.done():
                await rig.run(f"echo {(appended := appended + 1)} >> appended")
                await rig.call("write_file", path="file", data=data)
                assert await rig.call("read_file", path="file") == data
            await rig.run("touch done")
            thousand = "".join(f"{n}\n" for n in range(1, 1001))
            assert (await waited).stdout == thousand * int(waited.result().stderr)
            rounds = int((await followed).stderr)
            assert b"".join(pieces).decode() == thousand * rounds
            assert await rig.output("cat waited followed") == "once\nonce\n"
            assert (await rig.output("cat appended")).split() == [str(n + 1) for n in range(appended)]
            assert outages.count("began") == outages.count("ended") >= 9


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        (["true", "echo no space left >&2; exit 7", "touch never"], r"(?s)exited with 7.*no space left"),
        (
            ["echo downloading; sleep 600"],
            r"(?s)sleep 600` was still running when setup_timeout.*downloading",
        ),
    ],
    ids=["fails", "hangs"],
)
async def test_a_setup_step_that_goes_wrong_is_named_with_its_output(site, setup, reason):
    with pytest.raises(SetupFailed, match=reason):
        async with site.start(setup=setup, setup_timeout=1 if len(setup) == 1 else 60):
            pass


# Last, since it ends the servers that the other tests share.
@pytest.mark.parametrize(
    "command",
    [
        "pkill python; pkill -9 -f evalfarm_gues[t]",
        "kill -9 -1",
        "for s in INT TERM HUP STOP KILL; do kill -$s 1; done",
    ],
    ids=["pkill", "all", "first"],
)
async def test_the_sandbox_outlives_an_agent_that_kills_all_it_can(rig, command):
    await rig.run(command)
    assert await rig.output("echo alive") == "alive\n"
    await rig.sandbox.verify()
