"""Stands in for Anthropic's, OpenAI's and Google's APIs, as the real agents use them.

The "model" follows the lines of the last prompt, one tool call each: `SHELL: command`, `WRITE: path`, or
`BACKGROUND: command` for the agent's own way to leave a command running.
Then it says how many prompts it has heard. The base URL's first part, up to a dash, sets its mood:
`ok`, a status to refuse with, or `flaky` for a 429 before each answer.
"""

import contextlib
import itertools
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

#: What each answer says that it used. The input includes the cached tokens.
INPUT, CACHED, OUTPUT = 1000, 400, 50
WRITTEN = "written by the tool\n"

_STEP = re.compile(r"(SHELL|BACKGROUND|WRITE): (.+)")
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Request:
    mood: str
    path: str
    key: str | None
    model: str | None


@dataclass
class Provider:
    url: str
    requests: list[Request] = field(default_factory=list)

    def heard(self, mood):
        return [request for request in self.requests if request.mood == mood]


@contextlib.contextmanager
def serving(host, handler):
    """Gives the address of a server on a free port."""
    with ThreadingHTTPServer((host, 0), handler) as server:
        server.daemon_threads = True
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, media_type="application/json", **headers):
        self.send_response(status)
        for name, value in {"content_type": media_type, "content_length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)


@contextlib.contextmanager
def stand_in_provider(host, scripts):
    """`scripts` maps a phrase to the lines to follow for a prompt that has it."""

    class Handler(Quiet):
        def do_GET(self):
            self.answer(426 if "upgrade" in self.headers else 404, b"{}")

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            _, mood, path = self.path.split("/", 2)
            api = next(
                (api for ending, api in _APIS.items() if path.partition("?")[0].endswith(ending)), None
            )
            if not api:
                return self.answer(404, b"{}")
            keys = (self.headers[name] for name in ("x-api-key", "x-goog-api-key", "authorization"))
            key = next(filter(None, keys), "").removeprefix("Bearer ")
            provider.requests.append(Request(mood, path, key, body.get("model")))
            kind = mood.partition("-")[0]
            if kind.isdigit() or (kind == "flaky" and len(provider.heard(mood)) % 2):
                status = int(kind) if kind.isdigit() else 429
                return self.answer(status, json.dumps(api.error(status)).encode(), retry_after=1)
            events = api.answer(body, *_next_move(api.history(body), scripts))
            stream = "".join(map(_server_sent, events))
            return self.answer(200, stream.encode(), "text/event-stream")

    with serving(host, Handler) as url:
        provider = Provider(url)
        yield provider


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _next_move(history, scripts):
    """`history` has the text of each user message, and None for each tool result."""
    prompts, steps = 0, []
    for text in history:
        if text is None:
            steps = steps[1:]
        elif found := _STEP.findall(next((scripts[each] for each in scripts if each in text), text)):
            prompts, steps = prompts + 1, found
    return steps[0] if steps else ("SAY", f"I have heard {prompts} prompts.")


class _Anthropic:
    def history(self, body):
        for message in body["messages"]:
            content = message["content"]
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if message["role"] == "user":
                    yield None if block["type"] == "tool_result" else block.get("text", "")

    def answer(self, body, move, text):
        tools = {tool["name"]: tool.get("input_schema") for tool in body.get("tools", [])}
        if move == "SAY" or not tools:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        else:
            if move != "WRITE":
                name, arguments = (
                    "Bash" if "Bash" in tools else "bash",
                    {"command": text, "description": "Run"},
                )
                if move == "BACKGROUND" and "run_in_background" in tools[name]["properties"]:
                    arguments["run_in_background"] = True
                elif move == "BACKGROUND":
                    arguments["command"] += " &"
            elif "Write" in tools:
                name, arguments = "Write", {"file_path": text, "content": WRITTEN}
            else:
                name, arguments = "write", {"filePath": text, "content": WRITTEN}
            block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
        message = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "content": []}
        stop = "end_turn" if block["type"] == "text" else "tool_use"
        return [
            {"type": "message_start", "message": {**message, "model": body["model"], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT}},
            {"type": "message_stop"},
        ]

    def error(self, status):
        kind, message = {
            401: ("authentication_error", "invalid x-api-key"),
            404: ("not_found_error", "model: no such model"),
            429: ("rate_limit_error", "This request would exceed your rate limit"),
        }.get(status, ("overloaded_error", "Overloaded"))
        return {"type": "error", "error": {"type": kind, "message": message}}


class _OpenAi:
    def history(self, body):
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield None
            elif item.get("role") == "user":
                yield "\n".join(part.get("text", "") for part in item["content"])

    def answer(self, body, move, text):
        number = next(_numbers)
        if move == "SAY":
            content = [{"type": "output_text", "text": text, "annotations": []}]
            item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
        elif move != "WRITE":
            arguments = json.dumps({"cmd": text, "yield_time_ms": 30_000 if move == "SHELL" else 1000})
            item = {"type": "function_call", "name": "exec_command", "arguments": arguments}
        else:
            patch = f"*** Begin Patch\n*** Add File: {text}\n+{WRITTEN}*** End Patch\n"
            item = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
        usage = {
            "input_tokens": INPUT,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": 10},
            "total_tokens": INPUT + OUTPUT,
        }
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {
                "type": "response.output_item.done",
                "output_index": 0,
                "item": {**item, "call_id": f"call_{number}"},
            },
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]

    def error(self, status):
        code, message = {
            401: ("invalid_api_key", "Incorrect API key provided."),
            404: ("model_not_found", "The model does not exist."),
            429: ("rate_limit_exceeded", "Rate limit reached."),
        }.get(status, ("server_error", "The server had an error."))
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


class _Google:
    def history(self, body):
        for content in body["contents"]:
            for part in content["parts"] if content["role"] == "user" else []:
                yield None if "functionResponse" in part else part.get("text", "")

    def answer(self, body, move, text):
        if move == "SAY":
            parts = [{"text": text[:7]}, {"text": text[7:]}]
        elif move != "WRITE":
            arguments = {"command": text, "is_background": move == "BACKGROUND"}
            parts = [{"functionCall": {"name": "run_shell_command", "args": arguments}}]
        else:
            parts = [
                {"functionCall": {"name": "write_file", "args": {"file_path": text, "content": WRITTEN}}}
            ]
        events = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
        events[-1]["candidates"][0]["finishReason"] = "STOP"
        events[-1]["usageMetadata"] = {
            "promptTokenCount": INPUT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT - 10,
            "thoughtsTokenCount": 10,
            "totalTokenCount": INPUT + OUTPUT,
        }
        return events

    def error(self, status):
        name, message = {
            400: ("INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            401: ("UNAUTHENTICATED", "Request had invalid authentication credentials."),
            404: ("NOT_FOUND", "The model is not found."),
            429: ("RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
        }.get(status, ("UNAVAILABLE", "The model is overloaded."))
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
        return {
            "error": {
                "code": status,
                "message": message,
                "status": name,
                "details": details * (status == 400),
            }
        }


_APIS = {"/messages": _Anthropic(), "/responses": _OpenAi(), ":streamGenerateContent": _Google()}
