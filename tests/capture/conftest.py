import socket

import pytest

from tests.capture.shots import Shot, site_project
from tests.farm import free_port, needs

SECRET = "sk-shop-0123456789abcdef"


@pytest.fixture(scope="session")
def forbidden():
    """A TCP and a UDP socket on the capture node's own loopback, with one port."""
    port = free_port()
    with socket.create_server(("127.0.0.1", port)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", port))
        yield tcp, udp


@pytest.fixture(scope="session")
def run(tmp_path_factory, forbidden):
    """One run of every standing eval, with the pages that behave beside those that do not."""
    needs("chromium")
    project = site_project(tmp_path_factory.mktemp("capture") / "project")
    project.write({"site/forbidden_port": str(forbidden[0].getsockname()[1])})
    settings = {"EVALFARM_CAPTURE_SLOTS": 8, "EVALFARM_SLOTS": 10, "EVALFARM_BROWSER_MEMORY_MIB": 1024}
    return project.run(env={"SHOP_KEY": SECRET, **settings})


@pytest.fixture(scope="session")
def page(run):
    attempts = {attempt["case"]: attempt for attempt in run.attempts("page")}
    return lambda case: Shot(run, attempts[case])


@pytest.fixture(scope="session")
def shot(run):
    return lambda eval_name, name=None: Shot(run, run.attempt(f"call / {eval_name}"), name)
