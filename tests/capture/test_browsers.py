"""Finding, downloading and starting the browser."""

import contextlib
import io
import json
import os
import platform
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import playwright
import pytest

from evalfarm.core.errors import BrowserMissing
from evalfarm.core.settings import Settings
from evalfarm_capture.checkup import check_browser
from evalfarm_capture.chromium import launch, sandboxed
from evalfarm_capture.provisioning import download_browser, find_browser
from tests.capture.shots import GREEN, Shot, site_project
from tests.farm import environment, needs

BUILDS = json.loads((Path(playwright.__file__).parent / "driver/package/browsers.json").read_text())
(PINNED,) = [build for build in BUILDS["browsers"] if build["name"] == "chromium-headless-shell"]
PROGRAM = (
    f"chrome-headless-shell-linux{'64' if platform.machine() == 'x86_64' else '-arm64'}/chrome-headless-shell"
)

EVAL = """
    from evalfarm import Environment, evaluate

    @evaluate("home", environment=Environment("site", workspace="site"))
    async def home(c):
        await c.capture(await c.serve("python3 server.py"))
"""


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@contextlib.contextmanager
def download_host(status):
    """Serves Playwright an archive whose browser is a script that runs this machine's Chromium."""
    archive, requests = io.BytesIO(), []
    with zipfile.ZipFile(archive, "w") as files:
        for name in (PROGRAM, "ffmpeg-linux"):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            files.writestr(entry, f'#!/bin/sh\nexec {needs("chromium")} "$@"\n')
        files.writestr("ballast", bytes(2 * 1024 * 1024))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            body = archive.getvalue() if status == 200 else b"no"
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield {"PLAYWRIGHT_DOWNLOAD_HOST": url, "no_proxy": "*", "NO_PROXY": "*"}, requests
        server.shutdown()


def path_without_chromium(folder):
    """A PATH with the programs that a local farm runs, and no browser."""
    folder.mkdir()
    for name in ("bwrap", "slirp4netns", "redis-server", "valkey-server", "git", "sh"):
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    (folder / "python3").symlink_to("/usr/bin/python3")
    return str(folder)


def test_the_browser_is_the_named_one_else_the_cached_one_else_one_on_path(tmp_path):
    environ = {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}
    assert find_browser(Settings.read(environ)) is None

    on_path = program(tmp_path / "bin/chromium")
    folder = tmp_path / f".cache/ms-playwright/chromium_headless_shell-{PINNED['revision']}"
    cached = program(folder / PROGRAM)
    assert find_browser(Settings.read(environ)) == on_path, "a download that never finished is no browser"

    (folder / "INSTALLATION_COMPLETE").touch()
    assert find_browser(Settings.read(environ)) == cached

    named = program(tmp_path / "mine")
    assert find_browser(Settings.read({**environ, "EVALFARM_BROWSER": str(named)})) == named


def test_a_named_browser_that_is_not_there_is_an_error_and_no_reason_to_use_another():
    with pytest.raises(BrowserMissing, match="EVALFARM_BROWSER is /no/chromium"):
        find_browser(Settings.read(environment(EVALFARM_BROWSER="/no/chromium")))


@pytest.mark.slow
def test_a_missing_browser_is_downloaded_once_with_its_progress_in_the_run(tmp_path):
    cache = tmp_path / "cache"
    with download_host(200) as (host, requests):
        env = {**host, "PATH": path_without_chromium(tmp_path / "bin"), "PLAYWRIGHT_BROWSERS_PATH": cache}
        project = site_project(tmp_path / "project", EVAL, env)
        first, second = project.run(), project.run()
    assert Shot(first, first.attempt("home")).color() == Shot(second, second.attempt("home")).color() == GREEN
    assert PINNED["browserVersion"] in first.output
    assert "100% of 2 MiB" in first.output
    assert f"downloaded to {cache}" in first.output
    assert "ownload" not in second.output.replace(str(tmp_path), "")
    assert len([path for path in requests if "headless-shell" in path]) == 1


async def test_a_download_that_fails_says_why_and_what_to_do(tmp_path):
    with download_host(404) as (host, _), pytest.raises(BrowserMissing, match=r"404.*EVALFARM_BROWSER"):
        await download_browser(print, environment(**host, PLAYWRIGHT_BROWSERS_PATH=tmp_path))


def test_a_browser_that_does_not_start_is_an_error_with_its_own_words(tmp_path):
    broken = program(tmp_path / "chromium")
    broken.write_text("#!/bin/sh\necho libnss3.so is missing >&2\nexit 127\n")
    attempt = site_project(tmp_path / "project", EVAL).run(env={"EVALFARM_BROWSER": broken}).attempt("home")
    assert (attempt["outcome"], attempt["cause"]) == ("error", "browser_missing")
    assert "libnss3.so is missing" in attempt["reason"]


def test_the_variable_that_switches_the_browser_off_makes_the_call_raise(tmp_path):
    attempt = (
        site_project(tmp_path / "project", EVAL).run(env={"EVALFARM_CAPTURE_BROWSER": 0}).attempt("home")
    )
    assert (attempt["outcome"], attempt["cause"]) == ("error", "browser_disabled")
    assert "EVALFARM_CAPTURE_BROWSER=0" in attempt["reason"]


async def test_the_browser_gets_no_credentials_and_no_port_and_its_sandbox_unless_root():
    settings = Settings.read(environment(AWS_SECRET_ACCESS_KEY="hidden", EVALFARM_TOKEN="hidden"))
    async with launch(Path(needs("chromium")), settings) as browser:
        process = Path("/proc", str(browser.pid))
        arguments = (process / "cmdline").read_bytes()
        assert b"hidden" not in (process / "environ").read_bytes()
    assert b"--remote-debugging-pipe" in arguments
    assert b"--remote-debugging-port" not in arguments
    assert (b"--no-sandbox" in arguments) == (os.geteuid() == 0)
    assert not process.exists()


def test_only_root_or_a_setting_turns_chromiums_sandbox_off(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert sandboxed(Settings.read({}))
    assert not sandboxed(Settings.read({"EVALFARM_BROWSER_SANDBOX": "0"}))


async def test_the_checkup_names_the_fonts_that_are_missing(tmp_path):
    needs("chromium")
    assert (await check_browser(Settings.read(environment()))).missing_fonts == []

    (latin,) = list(Path("/usr/share/fonts").rglob("LiberationSans-Regular.ttf"))[:1]
    shutil.copy(latin, tmp_path)
    config = tmp_path / "fonts.conf"
    config.write_text(f"<fontconfig><dir>{tmp_path}</dir><cachedir>{tmp_path}</cachedir></fontconfig>")
    sparse = await check_browser(Settings.read(environment(FONTCONFIG_FILE=config)))
    assert sparse.missing_fonts == ["CJK", "emoji"]
