"""The Kubernetes namespace that holds a farm's sandboxes."""

from evalfarm.core.cluster.api import ClusterDown, ClusterRefused
from evalfarm.core.cluster.cluster import Cluster, Pod, open_cluster

__all__ = ["Cluster", "ClusterDown", "ClusterRefused", "Pod", "open_cluster"]
