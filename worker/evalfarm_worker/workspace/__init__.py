"""The sandbox's files: what goes in, what comes out, and what has changed."""

from evalfarm_worker.workspace.workspace import Workspace

__all__ = ["Workspace"]
