"""Takes the game's own command line, and `-tick SECONDS`. Tests steer it with JSON lines on stdin."""

import json
import queue
import signal
import sys
import threading
import time
from pathlib import Path

from tests.gmod.engine.game import Game


def option(arguments, name, default):
    return arguments[arguments.index(name) + 1] if name in arguments else default


def read_orders(orders):
    for line in sys.stdin:
        orders.put(json.loads(line))
    orders.put(["stop"])


def main(arguments):
    if "-stubborn" in arguments:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    game = Game(Path(option(arguments, "-game", "garrysmod")).resolve(), arguments)
    tick = float(option(arguments, "-tick", 0.01))
    orders = queue.SimpleQueue()
    if "-steered" in arguments:
        threading.Thread(target=read_orders, args=[orders], daemon=True).start()
    if "-stubborn" not in arguments:
        signal.signal(signal.SIGTERM, lambda *_: game.stop())
    due = time.perf_counter()
    while game.running:
        game.frame()
        while not orders.empty():
            name, *values = orders.get()
            print(json.dumps(getattr(game, name)(*values)), flush=True)
        due = max(due + tick, time.perf_counter())
        time.sleep(max(0, due - time.perf_counter()))
    game.shut_down()


if __name__ == "__main__":
    main(sys.argv[1:])
