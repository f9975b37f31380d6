import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.farm import S3, Farm, Project, Redis

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# A shell's background job ignores Ctrl-C, and so would every command that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# `scripts/dev-cluster run` sets both. Anywhere else, no test may find the user's own cluster.
ON_THE_CLUSTER = (
    os.environ.get("KUBECONFIG", "").endswith("/state/kubeconfig") and "KUBECACHEDIR" in os.environ
)
if not ON_THE_CLUSTER:
    os.environ["KUBECONFIG"] = os.devnull
os.environ.pop("KUBERNETES_SERVICE_HOST", None)

COSTLY_FIXTURES = ("forbidden", "studio")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one process, and so do all the files that share a costly fixture."""
    for item in items:
        shared = (fixture for fixture in COSTLY_FIXTURES if fixture in item.fixturenames)
        item.add_marker(pytest.mark.xdist_group(next(shared, item.module.__name__)))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cluster") and not ON_THE_CLUSTER:
        pytest.skip("needs the development cluster; run scripts/test --cluster")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _forbid_skips((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbid_skips((yield), collector.config)


def _forbid_skips(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    """Shared: give each test a `farm_id` of its own."""
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """Shared: give each test a bucket, or a prefix, of its own."""
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    """A shared farm with local sandboxes. A test that breaks things starts a `Farm` of its own."""
    with Farm(tmp_path_factory.mktemp("farm")) as running:
        yield running


@pytest.fixture
def project(tmp_path):
    """An empty project. Its commands use a private farm, unless they are given `farm.client_env`."""
    return Project(tmp_path / "project")


@pytest.fixture
def remote_project(tmp_path, farm):
    """An empty project with a name of its own on the shared farm, which saves a farm's start per command."""
    return Project(tmp_path / f"project-{os.urandom(4).hex()}", env=farm.client_env)
