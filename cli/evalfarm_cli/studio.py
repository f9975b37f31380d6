"""`evalfarm studio`: a scheduler over this project's history, behind a token made up for the occasion."""

import secrets
import socket
import webbrowser
from urllib.parse import urlencode

from evalfarm.errors import UsageError
from evalfarm_cli.client.address import remote
from evalfarm_cli.errors import FarmUnusable
from evalfarm_cli.private.farm import private_farm
from evalfarm_cli.project.config import read_project
from evalfarm_cli.project.root import find_root

_HOST = "127.0.0.1"


def open_studio(server: str | None, port: int, *, opens: bool) -> None:
    project = read_project(find_root())
    if server:
        _offer(f"{remote(server, None).url}/?{urlencode({'project': project.name})}", opens)
        return
    port, token = _free(port), secrets.token_urlsafe(24)
    with private_farm(project.root, ["scheduler"]) as farm:
        farm.begin(socket=None, host=_HOST, port=port, token=token, ui=True)
        farm.socket()
        _offer(f"http://{_HOST}:{port}/sign-in?{urlencode({'token': token})}", opens)
        print("Press Ctrl-C to stop.", flush=True)
        try:
            farm.process.wait()
        except KeyboardInterrupt:
            return
    raise FarmUnusable("the studio has stopped")


def _offer(url: str, opens: bool) -> None:
    print(f"The studio is at {url}", flush=True)
    if opens:
        webbrowser.open(url)


def _free(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise UsageError(
            f"port {port} cannot be used ({error.strerror}); leave out --port for a free one"
        ) from None
