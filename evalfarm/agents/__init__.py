"""Coding agents, and what it takes to add one."""

from evalfarm.agents.agent import Agent
from evalfarm.agents.claude_code import ClaudeCode
from evalfarm.agents.codex import Codex
from evalfarm.agents.command import Command
from evalfarm.agents.gemini_cli import GeminiCli
from evalfarm.agents.npm_agent import NpmAgent
from evalfarm.agents.opencode import OpenCode
from evalfarm.agents.report import Charge, Report
from evalfarm.agents.spec import Price

__all__ = [
    "Agent",
    "Charge",
    "ClaudeCode",
    "Codex",
    "Command",
    "GeminiCli",
    "NpmAgent",
    "OpenCode",
    "Price",
    "Report",
]
