"""OpenAI's Codex."""

import json
import re
import shlex

from evalfarm.agents.npm_agent import Event, NpmAgent, keep_servers
from evalfarm.agents.report import Charge, Report, beyond
from evalfarm.usage import Usage

_FLAGS = (
    *("--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"),
    # A server on a terminal of its own would go down with that terminal.
    *("-c", "features.unified_exec_tty=false"),
    *("-c", "features.unbounded_connection_retries=false"),
    *("-c", "analytics.enabled=false"),
)
_GATEWAY = (
    "${OPENAI_BASE_URL:+-c model_provider=gateway -c model_providers.gateway.name=gateway"
    ' -c model_providers.gateway.base_url="$OPENAI_BASE_URL"'
    " ${CODEX_API_KEY:+-c model_providers.gateway.env_key=CODEX_API_KEY}}"
)
#: Its kinds of error that come without a status.
_STATUSES = {
    "context_window_exceeded": 400,
    "unauthorized": 401,
    "model_not_found": 404,
    "usage_limit_exceeded": 429,
    "rate_limit_exceeded": 429,
    "internal_server_error": 500,
    "server_overloaded": 503,
}
_STATUS_IN_MESSAGE = re.compile(r"(?:unexpected status|last status:) (\d{3})")
_NOT_ARGUMENTS = ("id", "type", "status", "aggregated_output", "exit_code", "result", "error")


class Codex(NpmAgent):
    """Codex. A gateway must speak the Responses API, and its `base_url` ends in `/v1`."""

    name = "codex"
    package = "@openai/codex"
    program = "codex"
    provider = "openai"
    key = "OPENAI_API_KEY"
    base_url_variable = "OPENAI_BASE_URL"

    def command(self, session: str | None) -> str:
        resume = f"resume {shlex.quote(session)}" if session else ""
        launch = f"exec codex exec {_GATEWAY} {self.arguments(*_FLAGS)} {resume} -"
        return "\n".join([self.key_as("CODEX_API_KEY"), keep_servers(), launch])

    def meter(self, session: str) -> str:
        """Only its session files have each request's usage, and the kind of error that ended a turn."""
        return (
            'cd "${CODEX_HOME:-$HOME/.codex}/sessions" || exit\n'
            """grep -rh '"type":"token_usage_record"' .\n"""
            f"""grep -h '"codex_error_info":' */*/*/*{shlex.quote(session)}.jsonl"""
        )

    def read_event(self, event: Event, report: Report) -> None:
        match event:
            case {"type": "thread.started"}:
                report.session = event["thread_id"]
            case {"type": "item.started" | "item.completed", "item": item}:
                _read_item(item, report, is_over=event["type"] == "item.completed")
            case {"type": "turn.completed"}:
                report.status = "completed"
                report.memory["total"] = _usage(event["usage"])
            case {"type": "turn.failed", "error": {"message": message}}:
                report.status = "failed"
                _read_error(message, report.refusal.status if report.refusal else 400, report)
            case {"type": "error", "message": str(message)} if message.startswith("Reconnecting"):
                _read_error(message, None, report)
            case {"type": "token_usage_record", "payload": record} if report.is_new(record["response_id"]):
                report.charge(record["response_id"], Charge(_usage(record["usage"]), record.get("model")))
            case {"type": "event_msg", "payload": {"turn_id": turn, "error": error}} if report.is_new(turn):
                match error.get("codex_error_info"):
                    case str(kind) if kind in _STATUSES:
                        report.refuse(_STATUSES[kind], error["message"])
                    case dict(kinds) if kinds:
                        details = next(iter(kinds.values()))
                        report.refuse(details.get("http_status_code"), error["message"])

    def end(self, exit_code: int, report: Report) -> None:
        # Its total is the whole thread's.
        counted = report.memory.get("counted", Usage())
        report.top_up(beyond(report.memory.get("total", Usage()), counted))
        report.memory["counted"] = sum((charge.usage for charge in report.charges.values()), counted)


def _read_item(item: Event, report: Report, *, is_over: bool) -> None:
    kind = item["type"]
    if kind in ("agent_message", "reasoning"):
        if is_over:
            (report.say if kind == "agent_message" else report.think)(item["text"])
    elif kind != "error":  # which is only a warning
        # Its ids start again with each turn.
        call_id = f"{report.turn}.{item['id']}"
        if report.is_new(call_id):
            report.call(kind, {key: item[key] for key in item if key not in _NOT_ARGUMENTS}, call_id)
        if is_over:
            output = item.get("aggregated_output") or item.get("error") or item.get("result") or ""
            text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
            report.result(text, call_id, failed=item.get("status") in ("failed", "declined"))


def _read_error(message: str, otherwise: int | None, report: Report) -> None:
    named = _STATUS_IN_MESSAGE.search(message)
    report.refuse(int(named[1]) if named else otherwise, message)


def _usage(counts: Event) -> Usage:
    cached = (counts.get(key, 0) for key in ("cached_input_tokens", "cache_write_input_tokens"))
    return Usage(counts["input_tokens"], counts["output_tokens"], *cached)
