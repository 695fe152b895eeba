"""What both stand-in servers share: an editor's state, and an HTTP server that can be killed, stalled and garbled."""

import copy
import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.sbox.arena import Thing, arena_tab


class Refusal(Exception):
    pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        """Without the look-up of the host's name."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Editor:
    """Attributes:
    calls: The name and arguments of each tool that ran.
    faults: By tool name, what to do to its next answer: `stall`, `drop`, `garble`, `misaddress` or a function.
    without_handler: Tools that are advertised but cannot be called.
    """

    path = ""

    def __init__(self):
        self.tabs = [arena_tab()]
        self.active = self.tabs[0]
        self.convars = {"sv_gravity": "800"}
        self.console = [("Info", "Editor started")]
        self.calls = []
        self.faults = {}
        self.without_handler = set()
        self.main_thread = threading.RLock()
        self.unblocked = threading.Event()
        self.unblocked.set()
        self.port = 0
        self._server = None
        self._reservation = None
        self._connections = set()
        self._stopped = threading.Event()
        self._index = {}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}{self.path}"

    def start(self):
        editor = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def serve(self):
                editor._connections.add(self.connection)
                try:
                    editor.serve(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
                finally:
                    editor._connections.discard(self.connection)

            do_GET = do_POST = serve

            def log_message(self, *_):
                pass

        if self._reservation:
            self._reservation.close()
        self._stopped = threading.Event()
        self._server = _Server(("127.0.0.1", self.port), Handler)
        self.port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        """Like a crash. The port stays ours, and refuses connections."""
        if self._server is None:
            return
        self._server.shutdown()
        self._server.socket.close()
        self._server = None
        self._stopped.set()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", self.port))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.unblocked.set()
        self._reservation.close()

    @staticmethod
    def respond(request, status, body=b""):
        request.send_response(status)
        request.send_header("Content-Type", "application/json")
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        request.wfile.write(body)

    def encode(self, message, answer):
        """The bytes of an answer, after any fault. None drops the connection."""
        answer = {"jsonrpc": "2.0", "id": message["id"], **answer}
        fault = self.faults.pop(message.get("params", {}).get("name"), None)
        if fault == "stall":
            self._stopped.wait()
        if fault in ("stall", "drop"):
            return None
        if fault == "misaddress":
            answer["id"] -= 1
        body = json.dumps(fault(answer) if callable(fault) else answer).encode()
        return body[: len(body) // 2] if fault == "garble" else body

    def ran(self, name):
        return [arguments for called, arguments in self.calls if called == name]

    def find(self, object_id):
        """The tab and the object, looking in the active tab first."""
        for tab in sorted(self.tabs, key=lambda tab: tab is not self.active):
            index = self._index.get(id(tab), {})
            if object_id not in index:
                index = self._index[id(tab)] = {thing.id: thing for thing in tab.things()}
            if object_id in index:
                return tab, index[object_id]
        return None, None

    def open(self, tab):
        self.tabs.append(tab)
        self.active = tab
        return tab

    def play(self):
        game = copy.deepcopy(self.active)
        game.kind = "Game"
        return self.open(game)

    def create(self, name):
        self.active.roots.append(thing := Thing(name, f"created {name}"))
        return thing

    def destroy(self, thing):
        (thing.parent.children if thing.parent else self.active.roots).remove(thing)
        self._index.clear()

    def run_console(self, command):
        """The lines that the engine would log."""
        name, _, value = command.partition(" ")
        if name in self.convars and value:
            self.convars[name] = value
            lines = []
        elif name in self.convars:
            lines = [("Info", f'{name} - "{self.convars[name]}"')]
        else:
            known = {"echo": ("Info", value), "explode": ("Error", 'Exception when calling command "explode": Boom')}
            lines = [known.get(name, ("Warn", f"Unknown Command '{name}'"))]
        self.console += lines
        return lines
