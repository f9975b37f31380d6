"""Serves the pages, and answers /slow after as many seconds as its query says."""

import os
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/slow?"):
            time.sleep(float(self.path.partition("?")[2]))
            self.path = "/next.html"
        super().do_GET()


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
