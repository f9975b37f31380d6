"""Finds the cluster: by KUBECONFIG, else as a pod in it, else by the user's own configuration."""

from collections.abc import Mapping
from typing import Any

from evalfarm.errors import UsageError


async def load_configuration(environ: Mapping[str, str]) -> Any:
    from kubernetes.aio import client, config

    configuration = client.Configuration()
    try:
        if "KUBERNETES_SERVICE_HOST" in environ and not environ.get("KUBECONFIG"):
            config.load_incluster_config(configuration)
        else:
            path = environ.get("KUBECONFIG") or "~/.kube/config"
            loader = await config.load_kube_config(
                path, client_configuration=configuration, persist_config=False
            )
            # The library runs a credential plugin only once. The loader knows when its token has expired.
            configuration.refresh_api_key_hook = loader.load_and_set
    except config.ConfigException as error:
        raise UsageError(f"EVALFARM_SANDBOX is kubernetes, but {error}; set KUBECONFIG") from None
    # Watches and port-forwards hold their connections, so any limit would end in a deadlock.
    configuration.connection_pool_maxsize = 0
    # Python 3.13 demands extensions that older clusters' authorities lack. Chain and name are still checked.
    configuration.disable_strict_ssl_verification = True
    return configuration
