"""A JSON-lines game that is `calm`, `hung` after its greeting, or a `flood` of 10,000 events a second while asked."""

import json
import socket
import sys
import threading
import time

EVENTS_PER_BURST = 100
BURST_SECONDS = 0.01


def flood(send, flooding):
    burst = (json.dumps({"event": "print", "text": "the same warning, every frame"}) + "\n") * EVENTS_PER_BURST
    while flooding.wait():
        due = time.perf_counter()
        while flooding.is_set():
            send(burst)
            due += BURST_SECONDS
            time.sleep(max(0, due - time.perf_counter()))


def main(manner):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        connection, _ = listener.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    lock, flooding = threading.Lock(), threading.Event()

    def send(text):
        with lock:
            connection.sendall(text.encode())

    threading.Thread(target=flood, args=(send, flooding), daemon=True).start()
    for request in map(json.loads, connection.makefile("rb")):
        method = request.get("method")
        if method == "hello" or (method and manner != "hung"):
            flooding.set() if method == "flood" else flooding.clear()
            send(json.dumps({"id": request["id"], "result": {}}) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
