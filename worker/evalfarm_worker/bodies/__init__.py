"""Eval bodies. Each runs in a small process of its own, and its context calls come back to the worker."""
