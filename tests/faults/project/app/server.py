"""Serves its folder. /held answers once the file `release` exists, and each hit on /submit is noted."""

import os
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/submit"):
            with Path("submissions").open("a") as submissions:
                submissions.write("submitted\n")
            self.path = "/"
        if self.path == "/held":
            Path("asked").touch()
            while not Path("release").exists():
                time.sleep(0.05)
        super().do_GET()


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
