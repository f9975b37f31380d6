import pytest

from tests.farm import S3, Farm, needs
from tests.faults.chart import chart_rig, pilot_server
from tests.faults.gates import Gates
from tests.faults.rigs import ProcessRig
from tests.faults.watched import WatchedRun


@pytest.fixture(scope="package")
def processes(tmp_path_factory):
    needs("chromium")
    with S3(tmp_path_factory.mktemp("s3")) as s3, pilot_server(ProcessRig.host) as models:
        env = {**s3.env("faults"), **models.environ, "EVALFARM_LEASE": 5}
        with Farm(tmp_path_factory.mktemp("faults"), env=env) as farm:
            yield ProcessRig(farm, s3, lease=5)


@pytest.fixture(scope="package")
def chart():
    with chart_rig(lease=8, values=["worker.drainSeconds=1"]) as rig:
        yield rig


@pytest.fixture(params=["processes", pytest.param("chart", marks=pytest.mark.cluster)])
def rig(request):
    rig = request.getfixturevalue(request.param)
    rig.await_health()
    return rig


@pytest.fixture
def gates(rig):
    with Gates(rig.host) as gates:
        yield gates


@pytest.fixture
def run_until(rig, gates, tmp_path):
    """Starts a run, and gives it once that many of its tries wait at the gate."""
    runs = []

    def start(gate, *arguments, waiting=2, **options):
        gates.hold(gate)
        runs.append(WatchedRun(rig, gates, tmp_path / str(len(runs)), *arguments, **options))
        gates.await_arrivals(gate, waiting)
        return runs[-1]

    yield start
    for run in runs:
        run.process.kill()
        print(run.log.read_text())
