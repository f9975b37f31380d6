"""The labels of a sandbox's pod. Network policies select by them too."""

COMPONENT = "app.kubernetes.io/component"
FARM = "evalfarm/farm"
RUN = "evalfarm/run"
TRY = "evalfarm/try"
#: Lets each worker watch only its own pods.
WORKER = "evalfarm/worker"
NETWORK = "evalfarm/network"


def of_farm(farm_id: str) -> dict[str, str]:
    return {COMPONENT: "sandbox", FARM: farm_id}
