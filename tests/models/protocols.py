"""How each provider's API words a request, an answer and an error."""

import base64
import email
import io
import json
import re
from dataclasses import dataclass, field

from PIL import Image

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 50


@dataclass
class Request:
    """A request, in the same form for every provider."""

    protocol: str
    model: str
    key: str
    #: The system prompt; for a decision model, its questions.
    instructions: str
    #: The text and pictures of the user's messages, in order.
    parts: list
    #: The names of the fields that the answer must have.
    fields: set
    body: dict = field(repr=False)
    #: The function that the answer must call, if any.
    tool: str | None = None
    arrived: float = 0

    @property
    def text(self):
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self):
        return [part for part in self.parts if not isinstance(part, str)]


def _picture(data):
    if isinstance(data, str):
        data = base64.urlsafe_b64decode(data.rpartition(",")[2] + "==")
    return Image.open(io.BytesIO(data)).convert("RGB")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content):
    return "\n".join(block["text"] for block in _blocks(content))


def _bearer(headers):
    return headers.get("Authorization", "").removeprefix("Bearer ")


def _written(answer):
    return answer if isinstance(answer, str) else json.dumps(answer)


def _openai_error(status, message):
    return {
        "error": {"message": message, "type": "invalid_request_error" if status < 429 else "server_error"}
    }


class Chat:
    """OpenAI's Chat Completions, as a compatible server with no tool calls speaks it."""

    path = r"/v1/chat/completions"
    error = staticmethod(_openai_error)

    def read(self, path, headers, data):
        body = json.loads(data)
        system = [message["content"] for message in body["messages"] if message["role"] == "system"]
        parts = [
            block["text"] if block["type"] == "text" else _picture(block["image_url"]["url"])
            for message in body["messages"]
            if message["role"] == "user"
            for block in _blocks(message["content"])
        ]
        fields = set(body["response_format"]["json_schema"]["schema"]["properties"])
        return Request("chat", body["model"], _bearer(headers), "\n".join(system), parts, fields, body)

    def answer(self, request, answer):
        message = {"role": "assistant", "content": _written(answer)}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": request.model,
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        }


class Responses:
    """OpenAI's Responses API."""

    path = r"/v1/responses"
    error = staticmethod(_openai_error)

    def read(self, path, headers, data):
        body = json.loads(data)
        parts = [
            block["text"] if "text" in block else _picture(block["image_url"])
            for item in body["input"]
            if item.get("role") == "user"
            for block in _blocks(item["content"])
        ]
        system = [
            _text(item["content"]) for item in body["input"] if item.get("role") in ("system", "developer")
        ]
        tool = next(iter(body.get("tools", [])), None)
        schema = tool["parameters"] if tool else body["text"]["format"]["schema"]
        instructions = "\n".join([body.get("instructions") or "", *system])
        fields = set(schema["properties"])
        name = tool and tool["name"]
        return Request("responses", body["model"], _bearer(headers), instructions, parts, fields, body, name)

    def answer(self, request, answer):
        if request.tool and isinstance(answer, dict):
            item = {
                "type": "function_call",
                "call_id": "c1",
                "name": request.tool,
                "arguments": _written(answer),
            }
        else:
            content = [{"type": "output_text", "text": _written(answer), "annotations": []}]
            item = {"type": "message", "role": "assistant", "content": content}
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": request.model,
            "output": [{"id": "item_1", "status": "completed", **item}],
            "usage": {
                "input_tokens": INPUT_TOKENS,
                "output_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }


class Messages:
    """Anthropic's Messages API."""

    path = r"/v1/messages"

    def read(self, path, headers, data):
        body = json.loads(data)
        parts = [
            block["text"] if block["type"] == "text" else _picture(block["source"]["data"])
            for message in body["messages"]
            if message["role"] == "user"
            for block in _blocks(message["content"])
            if block["type"] in ("text", "image")
        ]
        tool = next(iter(body.get("tools", [])), None)
        schema = tool["input_schema"] if tool else body["output_config"]["format"]["schema"]
        key, fields, name = (
            headers["x-api-key"] or _bearer(headers),
            set(schema["properties"]),
            tool and tool["name"],
        )
        return Request("messages", body["model"], key, _text(body["system"]), parts, fields, body, name)

    def answer(self, request, answer):
        calls = request.tool and isinstance(answer, dict)
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": [
                {"type": "tool_use", "id": "toolu_1", "name": request.tool, "input": answer}
                if calls
                else {"type": "text", "text": _written(answer)}
            ],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }

    def error(self, status, message):
        kinds = {400: "invalid_request", 401: "authentication", 429: "rate_limit", 529: "overloaded"}
        return {"type": "error", "error": {"type": f"{kinds.get(status, 'api')}_error", "message": message}}


class Gemini:
    """Google's generateContent."""

    path = r"/v1beta/models/(.+):generateContent"

    def read(self, path, headers, data):
        body = json.loads(data)
        parts = [
            part["text"] if "text" in part else _picture(part["inlineData"]["data"])
            for content in body["contents"]
            if content["role"] == "user"
            for part in content["parts"]
            if "text" in part or "inlineData" in part
        ]
        tool = body["tools"][0]["functionDeclarations"][0] if "tools" in body else None
        schema = (
            tool.get("parametersJsonSchema") or tool["parameters_json_schema"]
            if tool
            else body["generationConfig"]["responseJsonSchema"]
        )
        model, instructions = re.fullmatch(self.path, path)[1], _text(body["systemInstruction"]["parts"])
        key, fields, name = headers["x-goog-api-key"], set(schema["properties"]), tool and tool["name"]
        return Request("gemini", model, key, instructions, parts, fields, body, name)

    def answer(self, request, answer):
        calls = request.tool and isinstance(answer, dict)
        part = (
            {"functionCall": {"name": request.tool, "args": answer}} if calls else {"text": _written(answer)}
        )
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "modelVersion": request.model,
            "usageMetadata": {
                "promptTokenCount": INPUT_TOKENS,
                "candidatesTokenCount": OUTPUT_TOKENS,
                "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        }

    def error(self, status, message):
        kinds = {
            400: "INVALID_ARGUMENT",
            401: "UNAUTHENTICATED",
            429: "RESOURCE_EXHAUSTED",
            503: "UNAVAILABLE",
        }
        return {"error": {"code": status, "message": message, "status": kinds.get(status, "INTERNAL")}}


class SystemOne:
    """TypeSafe's Decisions API. Pictures come as the parts of a form, and the state names their places."""

    path = r"/v1/systemone"

    def read(self, path, headers, data):
        form = {"request": data}
        if headers.get_content_maintype() == "multipart":
            message = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\n\n".encode() + data)
            form = {
                part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
                for part in message.get_payload()
            }
        body = json.loads(form["request"])
        assets = body.get("assets", {})
        parts = [
            _picture(form[assets[piece]["part"]]) if piece in assets else piece.strip()
            for piece in re.split(r"(<image \d+>)", body["state"])
            if piece.strip()
        ]
        questions = body["questions"]
        instructions = json.dumps(questions, ensure_ascii=False)
        return Request(
            "systemone", body["model"], _bearer(headers), instructions, parts, set(questions), body
        )

    def answer(self, request, answer):
        def decided(question, value):
            if question["type"] == "noul":
                return {"type": "noul", "noul": value}
            odds = {option: float(option == value) for option in question["criteria"]}
            return {"type": "choice", "choice": value, "confidence": 1.0, "probabilities": odds}

        questions = request.body["questions"]
        return {
            "model": request.model,
            "answers": {name: decided(question, answer[name]) for name, question in questions.items()},
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }

    def error(self, status, message):
        return {"detail": message}


PROTOCOLS = [Chat(), Responses(), Messages(), Gemini(), SystemOne()]
