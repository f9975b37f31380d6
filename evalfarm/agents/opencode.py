"""OpenCode, with a model of any provider."""

import json
import re
from typing import Any

from evalfarm.agents.npm_agent import Event, NpmAgent, file_as, keep_servers
from evalfarm.agents.report import Charge, Report
from evalfarm.errors import UsageError
from evalfarm.usage import Usage

#: Where a provider's variables are not NAME_API_KEY and NAME_BASE_URL.
_VARIABLES = {"google": ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL")}
#: What it needs after a base URL, and the provider's own programs add by themselves.
_PATHS = {"anthropic": "/v1", "google": "/v1beta"}
#: Its log's line for a failed request, which has no status. A `small` request is one that nothing waits for.
_FAILURE = re.compile(r'timestamp=.{,80} message="stream error" .*? session\.id=(\S+) small=false (.*)')


class OpenCode(NpmAgent):
    """OpenCode. `model` is `provider/name`, and the key is that provider's, such as `OPENAI_API_KEY`."""

    name = "opencode"
    package = "opencode-ai"
    program = "opencode"

    def __init__(self, model: str | None = None, **options: Any) -> None:
        model = model or "anthropic/claude-sonnet-4-5"
        if not (isinstance(model, str) and (named := re.match(r"([\w.-]+)/.", model))):
            raise UsageError(f'OpenCode\'s model is provider/name, as in "openai/gpt-5", not {model!r}')
        self._vendor = named[1]
        stem = re.sub(r"\W", "_", self._vendor).upper()
        self.key, self.base_url_variable = _VARIABLES.get(
            self._vendor, (f"{stem}_API_KEY", f"{stem}_BASE_URL")
        )
        super().__init__(model, **options)

    def command(self, session: str | None) -> str:
        # With a title, it asks no model to think one up.
        conversation = ["--session", session] if session else ["--title", "evalfarm"]
        flags = ["--format", "json", "--thinking", "--auto", "--print-logs", "--log-level", "ERROR"]
        gateway, path = self.base_url_variable, _PATHS.get(self._vendor, "")
        lines = [
            self._configure(),
            f'if [ -n "${gateway}" ]; then',
            f'  address=${{{gateway}%/}}; export EVALFARM_GATEWAY="${{address%{path}}}{path}"',
            f"  {self._configure(baseURL='{env:EVALFARM_GATEWAY}')}",
            "fi",
            keep_servers(),
            f"exec opencode run {self.arguments(*flags, *conversation)}",
        ]
        return "\n".join(lines)

    def variables(self) -> dict[str, str]:
        return {"OPENCODE_DISABLE_AUTOUPDATE": "1"}

    def read_event(self, event: Event, report: Report) -> None:
        report.session = report.session or event.get("sessionID")
        match event:
            case {"type": "step_start"}:
                report.refusal = None  # the answer has begun, but has no event until its tools have finished
            case {"type": "text" | "reasoning", "part": {"text": text}}:
                (report.say if event["type"] == "text" else report.think)(text)
            case {"type": "tool_use", "part": {"tool": tool, "callID": call_id, "state": state}}:
                failed = state["status"] == "error" or bool(state.get("metadata", {}).get("exit"))
                report.call(tool, state.get("input"), call_id)
                report.result(state.get("output") or state.get("error", ""), call_id, failed=failed)
            case {"type": "step_finish", "part": step}:
                # It says 0 for a model that it has no price for.
                report.charge(step["id"], Charge(_usage(step["tokens"]), cost=step.get("cost") or None))
                if step.get("reason") == "stop":
                    report.status = "completed"
            case {"type": "error", "error": error}:
                report.status = "failed"
                data, kind = error.get("data", {}), error.get("name")
                # Before any answer, an unknown error is one of configuration. Later, it is a broken stream.
                unknown = None if report.charges or report.turn > 1 else 400
                otherwise = {"APIError": None, "ProviderAuthError": 401, "UnknownError": unknown}.get(
                    kind, 400
                )
                report.refuse(data.get("statusCode", otherwise), data.get("message") or str(kind))

    def read_stderr(self, line: str, report: Report) -> None:
        """Only its log tells of a retry. A subagent's is left out, since nothing would tell of its end."""
        failure = _FAILURE.match(line)
        if failure and report.session in (None, failure[1]) and not report.refusal:
            report.refuse(None, failure[2].partition("error.error=")[2] or failure[2])

    def _configure(self, **options: str) -> str:
        key = {"apiKey": f"{{env:{self.key}}}"} if self.key else {}
        settings = {"provider": {self._vendor: {"options": key | options}}}
        return file_as("OPENCODE_CONFIG", "opencode.json", json.dumps(settings))


def _usage(tokens: Event) -> Usage:
    read, written = tokens["cache"]["read"], tokens["cache"]["write"]
    return Usage(tokens["input"] + read + written, tokens["output"] + tokens["reasoning"], read, written)
