"""Installs the chart for the fault suite and the soak."""

import contextlib
import subprocess

from tests.farm import REPOSITORY
from tests.faults.rigs import ChartRig
from tests.models.pilot import pilot
from tests.models.stand_in import StandIn


def pilot_server(host):
    """The stand-in for the model that drives journeys."""

    class Reachable(StandIn):
        def server_bind(self):
            self.server_address = host, 0
            super().server_bind()

    server = Reachable(pilot)
    server.environ = {
        "OPENAI_API_KEY": "stand-in",
        "OPENAI_BASE_URL": f"http://{host}:{server.server_port}/v1",
    }
    return server


@contextlib.contextmanager
def chart_rig(lease, values=()):
    dev_farm = REPOSITORY / "scripts/dev-farm"
    with pilot_server(ChartRig.host) as models:
        env = {**models.environ, "EVALFARM_LEASE": lease}
        settings = [f"--set-string=env.{name}={value}" for name, value in env.items()]
        try:
            subprocess.run([dev_farm, "up", *settings, *(f"--set={value}" for value in values)], check=True)
            yield ChartRig(lease)
        finally:
            subprocess.run([dev_farm, "down"], check=True)
