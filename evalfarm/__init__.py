"""Write evals for coding agents: what an eval file imports."""

from evalfarm import agents
from evalfarm.checks import expect
from evalfarm.context import Context, Wait
from evalfarm.environment import Environment
from evalfarm.errors import BrowserDisabled, CaptureFailed, EvalfarmError, FileMissing, UsageError
from evalfarm.evaluation import Compare, Question, evaluate, group
from evalfarm.results import Capture, ExecResult, Process, Server, Turn, Verdict
from evalfarm.usage import Usage

__version__ = "0.1.0"

__all__ = [
    "BrowserDisabled",
    "Capture",
    "CaptureFailed",
    "Compare",
    "Context",
    "Environment",
    "EvalfarmError",
    "ExecResult",
    "FileMissing",
    "Process",
    "Question",
    "Server",
    "Turn",
    "Usage",
    "UsageError",
    "Verdict",
    "Wait",
    "agents",
    "evaluate",
    "expect",
    "group",
]
