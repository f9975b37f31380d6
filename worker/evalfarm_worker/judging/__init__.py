"""Asking models about attempts: `c.judge` during one, and questions about pairs after the run."""

from evalfarm_worker.judging.judge import Judge
from evalfarm_worker.judging.questions import ask_pair

__all__ = ["Judge", "ask_pair"]
