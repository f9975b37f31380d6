"""The worker's side of an agent: it installs and runs the program, and keeps the transcript and the bill."""

from evalfarm_worker.turns.problems import agent_problems
from evalfarm_worker.turns.turns import Turns

__all__ = ["Turns", "agent_problems"]
