"""Coding agents."""

from evalfarm.agents.agent import Agent

__all__ = ["Agent"]
