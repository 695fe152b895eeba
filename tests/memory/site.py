"""A web server on a loopback port, standing in for pages and search providers."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Page:
    """A `body` that is not text or bytes is sent as JSON.

    With `drips`, the reply never ends. With `held`, its last byte waits for that event.
    """

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    drips: bool = False
    held: threading.Event | None = None


@dataclass
class Seen:
    method: str
    path: str
    parameters: dict
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parameters = json.loads(sent) if sent else dict(parse_qsl(address.query))
        self.server.seen.append(Seen(self.command, address.path, parameters, dict(self.headers)))
        page = self.server.pages.get(address.path, Page("gone", 404))
        body = page.body if isinstance(page.body, str | bytes) else json.dumps(page.body)
        self.send_response(page.status)
        for name, value in {"Content-Type": "text/plain", **page.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        data = body.encode() if isinstance(body, str) else body
        with suppress(OSError):
            if page.held:
                self.wfile.write(data[:-1])
                page.held.wait(60)
            self.wfile.write(data[-1:] if page.held else data)
            while page.drips and not self.server.closing.wait(0.05):
                self.wfile.write(b".")

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def running_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.pages, server.seen, server.closing = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
