"""Anthropic's Claude Code."""

import json
from dataclasses import replace

from evalfarm.agents.npm_agent import Event, NpmAgent
from evalfarm.agents.report import Charge, Report, beyond
from evalfarm.usage import Usage

#: Credentials that it knows by name. Any other `key` is taken for an API key.
_KEYS = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK")
#: Its kinds of error, where the status is missing or misleads: an empty account comes as a 400.
_STATUSES = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429}
_OWN_DOING = ("invalid_request", "max_output_tokens")
_CHARACTERS_PER_TOKEN = 4


class ClaudeCode(NpmAgent):
    """Claude Code. `key` can also name `CLAUDE_CODE_OAUTH_TOKEN` or `ANTHROPIC_AUTH_TOKEN`."""

    name = "claude-code"
    package = "@anthropic-ai/claude-code"
    program = "claude"
    provider = "anthropic"
    key = "ANTHROPIC_API_KEY"
    base_url_variable = "ANTHROPIC_BASE_URL"
    reports_cost = True

    def command(self, session: str | None) -> str:
        flags = ["--print", "--output-format", "stream-json", "--verbose", "--dangerously-skip-permissions"]
        launch = f"exec claude {self.arguments(*flags, *(['--resume', session] if session else []))}"
        return launch if self.key in _KEYS else f"{self.key_as('ANTHROPIC_API_KEY')}\n{launch}"

    def variables(self) -> dict[str, str]:
        return {
            # Without it, root may not skip permissions.
            "IS_SANDBOX": "1",
            # It waits for its background tasks and then kills them. Servers started with & live on.
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
            # Also stops it from updating itself.
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def read_event(self, event: Event, report: Report) -> None:
        match event:
            case {"type": "system", "subtype": "init"}:
                report.session = event["session_id"]
            case {"type": "system", "subtype": "api_retry"}:
                report.refuse(event.get("error_status"), str(event.get("error")))
            case {"type": "assistant", "error": str(kind)}:
                if not event.get("parent_tool_use_id"):
                    status = event.get("api_error_status") or (400 if kind in _OWN_DOING else None)
                    report.refuse(_STATUSES.get(kind, status), _text(event["message"]["content"]))
            case {"type": "assistant"}:
                _read_answer(event["message"], report, is_subagent=bool(event.get("parent_tool_use_id")))
            case {"type": "user", "message": {"content": [*blocks]}}:
                for block in (block for block in blocks if block["type"] == "tool_result"):
                    failed = bool(block.get("is_error"))
                    report.result(_text(block.get("content", "")), block["tool_use_id"], failed=failed)
            case {"type": "result"}:
                _read_result(event, report)


def _read_answer(message: Event, report: Report, *, is_subagent: bool) -> None:
    for block in message["content"]:
        if block["type"] == "tool_use":
            report.call(block["name"], block["input"], block["id"])
        elif block["type"] == "thinking":
            report.think(block["thinking"])
        elif block["type"] == "text":
            (report.think if is_subagent else report.say)(block["text"])
    # Each block of a message repeats its usage, from before any output. So that is estimated for now.
    usage = message.get("usage", {})
    read, written = (usage.get(f"cache_{way}_input_tokens") or 0 for way in ("read", "creation"))
    so_far = report.charges.get(message["id"], Charge(Usage())).usage.output_tokens
    output = so_far + len(json.dumps(message["content"])) // _CHARACTERS_PER_TOKEN
    tokens = Usage(usage.get("input_tokens", 0) + read + written, output, read, written)
    report.charge(message["id"], Charge(tokens, message.get("model")))


def _read_result(event: Event, report: Report) -> None:
    # A failed request comes with the subtype "success".
    limited = event["subtype"] in ("error_max_turns", "error_max_budget_usd")
    report.status = "turn_limit" if limited else "failed" if event["is_error"] else "completed"
    if (status := event.get("api_error_status")) and not report.refusal:
        report.refuse(status, event.get("result", ""))
    totals = _by_model(event.get("modelUsage", {}))
    earlier, report.memory["totals"] = report.memory.get("totals", {}), totals
    if "model_usage_since_last_result" in event:
        totals = _by_model(event["model_usage_since_last_result"])
    elif _output(totals) >= _output(earlier) + event.get("usage", {}).get("output_tokens", 0):
        # Some versions go on counting from the turn before, and some start again.
        totals = {model: beyond(usage, earlier.get(model, Usage())) for model, usage in totals.items()}
    if totals:
        charges = (Charge(replace(usage, cost=0), model, usage.cost, True) for model, usage in totals.items())
        report.settle(*charges)


def _by_model(models: Event) -> dict[str, Usage]:
    def usage(counts: Event) -> Usage:
        read, written = counts["cacheReadInputTokens"], counts["cacheCreationInputTokens"]
        return Usage(
            counts["inputTokens"] + read + written, counts["outputTokens"], read, written, counts["costUSD"]
        )

    return {model: usage(counts) for model, counts in models.items()}


def _output(totals: dict[str, Usage]) -> int:
    return sum(usage.output_tokens for usage in totals.values())


def _text(content: str | list[Event]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", f"[{block['type']}]") for block in content)
