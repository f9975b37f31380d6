"""Google's Gemini CLI."""

import re
import shlex

from evalfarm.agents.npm_agent import Event, NpmAgent, keep_servers, script
from evalfarm.agents.report import Charge, Report
from evalfarm.usage import Usage

_TURN_LIMIT = 53
_RETRY = re.compile(r"Attempt \d+ failed(?: with status (\d{3}))?.{,50}Retrying with backoff")
#: The message of a 429 that names a delay, which can run over several lines.
_QUOTA = re.compile(r"Attempt \d+ failed: .*(?:quota|Retrying after \d+ms)", re.IGNORECASE)


class GeminiCli(NpmAgent):
    """Gemini CLI."""

    name = "gemini-cli"
    package = "@google/gemini-cli"
    program = "gemini"
    provider = "google"
    key = "GEMINI_API_KEY"
    base_url_variable = "GOOGLE_GEMINI_BASE_URL"

    def command(self, session: str | None) -> str:
        flags = ["--output-format", "stream-json", "--yolo", *(["--resume", session] if session else [])]
        sign_in = f"node -e {shlex.quote(script('gemini_settings.js'))} </dev/null"
        with_key = [self.key_as("GEMINI_API_KEY"), sign_in] if self.key else []
        return "\n".join([*with_key, keep_servers(), f"exec gemini {self.arguments(*flags)}"])

    def variables(self) -> dict[str, str]:
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def meter(self, session: str) -> str:
        """Each answer is recorded once as it comes, and again, at length, with its tool calls."""
        chats = '"${GEMINI_CLI_HOME:-$HOME}"/.gemini/tmp/*/chats'
        return f"""grep -rh '"type":"gemini"' {chats} | grep -v '"toolCalls":'"""

    def begin(self, report: Report) -> None:
        report.memory |= {"result": {}, "running": set()}

    def read_event(self, event: Event, report: Report) -> None:
        match event:
            case {"type": "init"}:
                report.session = event["session_id"]
            case {"type": "message", "role": "assistant"}:
                report.say(event["content"], continues=event.get("delta", False))
            case {"type": "tool_use"}:
                report.call(event["tool_name"], event.get("parameters"), event["tool_id"])
                report.memory["running"].add(event["tool_id"])
            case {"type": "tool_result"}:
                report.memory["running"].discard(event["tool_id"])
                output = event.get("output") or event.get("error", {}).get("message", "")
                report.result(output, event["tool_id"], failed=event["status"] != "success")
            case {"type": "result"}:
                report.status = "completed" if event["status"] == "success" else "failed"
                report.memory["result"] = event
            case {"type": "gemini", "id": answer, "tokens": dict(counts)} if report.is_new(answer):
                usage = _usage(counts["input"], counts["cached"], counts["total"])
                report.charge(answer, Charge(usage, event.get("model")))

    def read_stderr(self, line: str, report: Report) -> None:
        if report.memory["running"]:
            return  # a tool's or a subagent's retry, whose end nothing would tell of
        if retry := _RETRY.match(line):
            report.refuse(int(retry[1]) if retry[1] else None, line)
        elif _QUOTA.match(line):
            report.refuse(429, line)

    def end(self, exit_code: int, report: Report) -> None:
        result = report.memory["result"]
        for model, counts in result.get("stats", {}).get("models", {}).items():
            report.top_up(_usage(counts["input_tokens"], counts["cached"], counts["total_tokens"]), model)
        message = result.get("error", {}).get("message", "")
        if exit_code == _TURN_LIMIT:
            report.status = "turn_limit"
        elif message.startswith("[API Error"):
            report.refuse(_status(exit_code, message), message)


def _status(exit_code: int, message: str) -> int | None:
    """Its error event has no status. It exits with its low byte, except for a 404."""
    status = exit_code + 256
    if status < 400:
        return 404 if "not found" in message else None
    return 401 if status == 400 and "API key" in message else status  # Google's answer to a wrong key


def _usage(prompt: int, cached: int, total: int) -> Usage:
    """Its own count of output leaves out thinking, which is billed as output."""
    return Usage(prompt, max(0, total - prompt), cached)
