"""What both stand-in servers share: an editor's state, and a server that can be killed, stalled and garbled."""

import copy
import json
import socket
import socketserver
import threading
from contextlib import suppress

from tests.sbox.arena import Thing, arena_tab


class Refusal(Exception):
    pass


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Editor:
    """Attributes:
    calls: The name and arguments of each tool that ran.
    faults: By tool name, what to do to its next answer: `stall`, `drop`, `garble`, `misaddress` or a function.
    without_handler: Tools that are advertised but cannot be called.
    """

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

    def start(self):
        editor = self

        def handle(connection, address, server):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            editor._connections.add(connection)
            try:
                editor.handle(connection, address, server)
            finally:
                editor._connections.discard(connection)

        if self._reservation:
            self._reservation.close()
        self._stopped = threading.Event()
        self._server = _Server(("127.0.0.1", self.port), handle)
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

    def encode(self, message, answer):
        """The bytes of an answer, after any fault. None drops the connection."""
        answer = {"jsonrpc": "2.0", "id": message["id"], **answer}
        fault = self.faults.pop(message.get("params", {}).get("name"), None)
        if fault == "stall":
            self.stall()
        if fault in ("stall", "drop"):
            return None
        if fault == "misaddress":
            answer["id"] -= 1
        body = json.dumps(fault(answer) if callable(fault) else answer).encode()
        return body[: len(body) // 2] if fault == "garble" else body

    def stall(self):
        self._stopped.wait()

    def ran(self, name):
        return [arguments for called, arguments in self.calls if called == name]

    def find(self, object_id):
        """The tab and the object, looking in the active tab first."""
        for tab in sorted(self.tabs, key=lambda tab: tab is not self.active):
            index = self._index.get(id(tab), {})
            if object_id not in index:
                index = self._index[id(tab)] = {thing.id: thing for thing in (tab.root, *tab.things()) if thing}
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
