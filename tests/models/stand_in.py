"""A local server that stands in for the paid model APIs, and is spoken to by their real clients."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.models.protocols import PROTOCOLS

LANGUAGE_MODELS = [
    "anthropic:claude-sonnet-5-5",
    "google:gemini-3.8-flash",
    "openai:gpt-6.1-sol",
    "openai-chat:local-vision",
]
DECISION_MODEL = "typesafe:jev-1.14.0"
MODELS = [*LANGUAGE_MODELS, DECISION_MODEL]

KEYS = {
    "ANTHROPIC_API_KEY": "stand-in-anthropic-key",
    "GOOGLE_API_KEY": "stand-in-google-key",
    "OPENAI_API_KEY": "stand-in-openai-key",
    "TYPESAFE_API_KEY": "stand-in-typesafe-key",
}


@dataclass
class Refusal:
    """An HTTP error, in the provider's own form."""

    status: int
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Stranger:
    """A 200 from something that is not the provider, such as a proxy's sign-in page."""

    body: bytes
    media_type: str


HANG_UP = object()


def in_turn(*answers):
    """A mind that gives these answers in order, and then the last for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


class StandIn(ThreadingHTTPServer):
    """`mind` maps each `Request` to the answer's fields, text, a `Refusal`, a `Stranger` or `HANG_UP`."""

    def __init__(self, mind=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mind = mind
        self.requests = []
        url = f"http://127.0.0.1:{self.server_port}"
        #: The variables that point every provider here.
        self.environ = {
            **KEYS,
            "ANTHROPIC_BASE_URL": url,
            "GOOGLE_GEMINI_BASE_URL": url,
            "OPENAI_BASE_URL": f"{url}/v1",
            "TYPESAFE_BASE_URL": url,
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        path = self.path.partition("?")[0]
        protocol = next(protocol for protocol in PROTOCOLS if re.fullmatch(protocol.path, path))
        request = protocol.read(path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        request.arrived = time.monotonic()
        self.server.requests.append(request)
        answer = self.server.mind(request)
        if answer is HANG_UP:
            self.close_connection = True
        elif isinstance(answer, Stranger):
            self._send(200, answer.body, {"Content-Type": answer.media_type})
        elif isinstance(answer, Refusal):
            self._send(answer.status, protocol.error(answer.status, answer.message), answer.headers)
        else:
            self._send(200, protocol.answer(request, answer), {})

    def _send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
