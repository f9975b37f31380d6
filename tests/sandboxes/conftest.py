import os

import pytest
import pytest_asyncio

from tests.farm import needs
from tests.sandboxes.cluster import kubectl
from tests.sandboxes.rig import BUSYBOX, DEBIAN, on_kubernetes, open_site

PLACES = [
    pytest.param(None, id="local"),
    *(
        pytest.param((route, image), id=f"{route}-{name}", marks=pytest.mark.cluster)
        for route in ("port-forward", "direct")
        for name, image in (("busybox", BUSYBOX), ("debian", DEBIAN))
    ),
]


@pytest.fixture(scope="session")
def namespace():
    name = f"sandboxes-{os.urandom(4).hex()}"
    kubectl("create", "namespace", name)
    kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=baseline")
    kubectl("wait", "--for=create", "-n", name, "serviceaccount/default", "--timeout=60s")
    yield name
    kubectl("delete", "namespace", name, "--wait=false")


@pytest.fixture(scope="module", params=PLACES)
def place(request):
    """The settings of each kind of sandbox, on each route."""
    if request.param is None:
        needs("bwrap")
        needs("slirp4netns")
        return {}
    route, image = request.param
    return on_kubernetes(request.getfixturevalue("namespace"), route=route, sandbox_image=image)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(place):
    async with open_site(**place) as opened:
        yield opened


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def local():
    needs("bwrap")
    async with open_site() as opened:
        yield opened
