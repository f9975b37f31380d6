"""The server that the evals' gates ask. A gate is open unless a test holds it."""

import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.farm import until


class Gates(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, host):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        #: Gate to the (attempt, mark) of each try that has reached it.
        self.arrivals = defaultdict(list)
        self.held = {}

    def hold(self, gate):
        self.held[gate] = threading.Event()

    def open(self, *gates):
        for gate in gates or list(self.held):
            self.held.pop(gate).set()

    def await_arrivals(self, gate, count):
        until(lambda: len(self.arrivals[gate]) >= count, f"{count} tries to reach the gate {gate}", 180)

    def handle_error(self, *_):
        """A try that was killed at a gate has hung up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, gate, attempt, mark = self.path.split("/")
        self.server.arrivals[gate].append((attempt, mark))
        if held := self.server.held.get(gate):
            held.wait()
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass
