"""Coding agents, and what it takes to add one."""

from evalfarm.agents.agent import Agent
from evalfarm.agents.command import Command
from evalfarm.agents.report import Charge, Report
from evalfarm.agents.spec import Price

__all__ = ["Agent", "Charge", "Command", "Price", "Report"]
