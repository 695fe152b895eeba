"""Stands between the plugin and a game, to see requests and to break connections."""

import json
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.game_port)) as game:
            threading.Thread(target=self._pass_answers, args=[game], daemon=True).start()
            self.method = ""
            while head := b"".join(iter(lambda: self.rfile.readline().lstrip(b"\r\n"), b"")):
                body = self.rfile.read(int(head.lower().split(b"content-length:")[1].split()[0]))
                self.method = json.loads(body)["method"]
                self.server.methods.append(self.method)
                if "+watch" in self.method:
                    self.server.streams.append(self.request)
                game.sendall(head + b"\r\n" + body)
            game.shutdown(socket.SHUT_RDWR)

    def _pass_answers(self, game):
        with suppress(OSError):
            while (data := game.recv(65536)) and self.method != self.server.unanswered:
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


class Proxy(socketserver.ThreadingTCPServer):
    """`unanswered` names a method that reaches the game, but whose answer is lost."""

    daemon_threads = True

    def __init__(self, game_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.game_port, self.methods, self.streams, self.unanswered = game_port, [], [], None
        self.settings = {"brp.url": self.server_address[1]}

    def cut_watches(self):
        """End them as Bevy does when their reader lags: in good order, and without a word."""
        while self.streams:
            self.streams.pop().sendall(b"0\r\n\r\n")


@contextmanager
def proxy_to(game):
    with Proxy(game.port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
