"""Sandboxes as Kubernetes pods."""
