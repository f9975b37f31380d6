"""The app under test: this folder's files, and answers that no file can give. It runs in a sandbox."""

import base64
import hashlib
import os
import socket
import struct
import sys
import threading
import time
import zlib
from collections import Counter
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PORT = int(os.environ["PORT"])
API_PORT = 4001
visits = Counter()


def png(color):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    pixel = chunk(b"IDAT", zlib.compress(b"\0" + bytes.fromhex(color)))
    return b"\x89PNG\r\n\x1a\n" + header + pixel + chunk(b"IEND", b"")


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        visits[url.path] += 1
        time.sleep(float(self.query.get("delay", 0)))
        getattr(self, f"get_{url.path[1:]}", super().do_GET)()

    def answer(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        for name, value in {"Content_Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def page(self, color, text="", status=200, **headers):
        self.answer(f"<body style='background:#{color}'>{text}", status, **headers)

    def get_color(self):
        self.page(self.query["is"], status=int(self.query.get("status", 200)))

    def get_scriptless(self):
        self.answer(Path(self.query["file"]).read_text(), Content_Security_Policy="sandbox")

    def get_empty(self):
        self.answer("", int(self.query["status"]))

    def get_starting(self):
        status = [502, 503, 504, 200, 503, 200][min(visits["/starting"] - 1, 5)]
        self.page("00ff00" if status == 200 else "ff0000", status=status)

    def get_hang(self):
        time.sleep(600)

    def get_image(self):
        self.answer(png(self.query["is"]), Content_Type="image/png")

    def get_api(self):
        self.answer("#00ff00", Content_Type="text/plain", Access_Control_Allow_Origin="*")

    def get_redirect(self):
        self.answer("", 302, Location=self.query.get("to", f"http://localhost:{PORT}/color?is=00ff00"))

    def get_download(self):
        self.answer("data", Content_Type="application/zip", Content_Disposition="attachment")

    def get_cookies(self):
        self.page("ffffff", f"cookie: {self.headers.get('Cookie')}; agent: {self.headers['User-Agent']}")

    def get_cached(self):
        self.answer(f"write('fetch {visits['/cached']}')", Cache_Control="max-age=9999, immutable")

    def get_modules(self):
        """A page of many modules, as a dev server gives, which then does what `then` says."""
        imports = "".join(f"import '/module?{number}';" for number in range(40))
        stale = "import '/stale';" * ("stale" in self.query)
        main = f"<script type=module>{imports}{stale}{self.query['then']}</script>"
        reload = (
            "<script>addEventListener('error', () => setTimeout('location.reload()', 300), true)</script>"
        )
        self.answer(f"<!doctype html><link rel=stylesheet href=base.css><body>{reload * bool(stale)}{main}")

    def get_cold(self):
        """At the browser's first visit, a Vite page that does what `then` says and may be told to reload."""
        visit = self.path, "Chrome" in self.headers.get("User-Agent", "")
        visits[visit] += 1
        if visits[visit] > 1:
            return self.page("00ff00")
        reload = "addEventListener('error', () => setTimeout('location.reload()', 400), true)"
        main = f"<script>{reload * ('untold' not in self.query)}</script>"
        main += f"<script type=module>{self.query['then']}</script>"
        return self.page("ff0000", f"<script src=/@vite/client></script>{main}")

    def get_module(self):
        self.answer("", Content_Type="text/javascript")

    def get_stale(self):
        self.answer("", 504 if visits["/stale"] == 1 else 200, Content_Type="text/javascript")

    def get_secret(self):
        secret = os.environ["SHOP_KEY"]
        script = f"console.log('{secret}'); fetch('/{secret}'); location.hash = '{secret}'; throw '{secret}'"
        self.page("ffffff", f"key {secret}<script>{script}</script>")

    def get_gated(self):
        """The browser's request leaves a mark, and is answered once the file `open` exists."""
        if "Chrome" in self.headers.get("User-Agent", ""):
            with Path("asked").open("a") as marks:
                marks.write("asked\n")
            while not Path("open").exists():
                time.sleep(0.02)
        self.page("00ff00")

    def get_exit(self):
        if "Chrome" in self.headers.get("User-Agent", ""):
            print("out of cheese", flush=True)
            os._exit(7)
        self.page("00ff00")

    def get_events(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"data: event\n\n")
        time.sleep(600)

    def get_socket(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        head = (
            f"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {accept}"
        )
        self.wfile.write(f"{head}\r\n\r\n".encode() + b"\x81\x06socket")
        time.sleep(600)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    host = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1"
    Server.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
    threading.Thread(target=Server((host, API_PORT), Handler).serve_forever, daemon=True).start()
    app = Server((host, PORT), Handler)
    Path("listening").touch()
    app.serve_forever()
