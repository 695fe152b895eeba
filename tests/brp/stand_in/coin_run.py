"""A stand-in for docs/examples/bevy_game, on any Bevy from 0.15 to 0.19. It needs only the standard library.

--window gives it a window, whose input it prints. --extras gives it the methods of bevy_brp_extras.
--mended leaves out the game's bug.
"""

import json
import math
import os
import queue
import socketserver
import sys
import threading
import time
from pathlib import Path

from reflection import (
    CLOCK,
    GLOBAL,
    NODE,
    PRIMARY,
    SCREENSHOT,
    SPRITE,
    TRANSFORM,
    UI_TRANSFORM,
    WINDOW,
    Panic,
    Refused,
    deserialize,
)
from remote import Remote

FRAME = 0.01
EXTRAS_INPUT = "send_keys type_text move_mouse send_mouse_button double_click_mouse drag_mouse scroll_mouse".split()
PUBLISHED = {
    "name": "scatter_coins",
    "method": "coin_run/scatter",
    "description": "Scatter coins along the shore.",
    "params_schema": {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]},
}
# One red pixel.
PNG = (
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


class CoinRun(Remote):
    def __init__(self, version):
        super().__init__(version)
        self.methods["coin_run/scatter"] = self.scatter
        self.add({"bevy_ecs::system::system_registry::SystemIdMarker": None})
        own = {"Player": {}, "Team": 1, "Bag": {"items": ["map", "rope"]}, "Velocity": [0.0] * 3}
        player = self.place("Player", [0, 0, -5], Health={"current": 80, "max": 100}, **own)
        mood = {"Chasing": {"target": player}}
        crab = self.place("Crab", [-4, 0, 0], Team=2, Health={"current": 10, "max": 10}, Mood=mood)
        self.entities[crab]["bevy_ecs::observer::distributed_storage::ObservedBy"] = None
        self.place("Beach coin", [3, 0, 0], Coin={"value": 1})
        raft = self.place("Raft", [10, 0, 0])
        self.reparent_entities([self.place("Raft coin", [0, 1, 0], Coin={"value": 5})], raft)
        context = {"paused": False, "effective_speed": 1.0, "max_delta": {"secs": 0, "nanos": 250_000_000}}
        self.resources = {"coin_run::Score": {"points": 0}, CLOCK: {"context": context, "delta_secs_f64": FRAME}}
        self._down = set()
        if "--window" in sys.argv:
            size = {"physical_width": 200, "physical_height": 100, "scale_factor": 2.0, "scale_factor_override": None}
            self.add({WINDOW: {"resolution": size, "internal": {"physical_cursor_position": None}}, PRIMARY: {}})
            self.add({self.name: "Logo", SPRITE: {"image": None, "flip_x": False}})
            self.add({self.name: "Button", NODE: {}, UI_TRANSFORM: [1.0, 0.0, 0.0, 1.0, 60.0, 40.0]})
        if "--extras" in sys.argv:
            self.methods["brp_extras/screenshot"] = self.save_screenshot
            self.methods["brp_extras/agent_tools"] = lambda: {"version": 1, "tools": [PUBLISHED]}
            self.methods["coin_run/score+watch"] = lambda: lambda: self.resources["coin_run::Score"]
            self.methods["query"] = lambda: "the game's own"
            for name in EXTRAS_INPUT:
                self.methods[f"brp_extras/{name}"] = lambda name=name, **params: self.extras_input(name, params)

    def place(self, name, at, **own):
        transform = {"translation": list(map(float, at)), "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [1.0] * 3}
        components = {f"coin_run::{short}": value for short, value in own.items()} | {TRANSFORM: transform}
        return self.add(components | ({self.name: name} if name else {}))

    def scatter(self, count=None):
        if type(count) is not int or count > 100_000:
            raise Refused(-32603, "give a count")
        for place in range(count):
            self.place(None, [place, 0, 20], Coin={"value": 1})
        return {"scattered": count}

    def on_event(self, event, value):
        for has in self.having("Player", "Health"):
            health = has["coin_run::Health"]
            health["current"] = min(health["max"], health["current"] + value["amount"])

    def write_message(self, message, value=None):
        if message == "coin_run::Hurt":
            return self.on_event(message, {"amount": -deserialize(self.types, message, value)["amount"]})
        if not message.startswith(("bevy_input::", "bevy_window::event::")):
            raise Refused(-23501, f"Message `{message}` is not reflectable")
        print("input", json.dumps([message.rpartition("::")[2], value]), flush=True)
        return None

    def extras_input(self, name, params):
        print("input", json.dumps([name, params]), flush=True)
        return {"skipped": [character for character in params.get("text", "") if not character.isascii()]}

    def save_screenshot(self, path, **framing):
        self.extras_input("screenshot", framing)
        threading.Timer(0.1, Path(path).write_bytes, [bytes.fromhex(PNG)]).start()
        return {"success": True}

    def having(self, *names):
        return [has for has in self.entities.values() if all(f"coin_run::{name}" in has for name in names)]

    def world_place(self, has, depth=0):
        if depth > 100:
            raise Panic("Malformed hierarchy")
        above = self.world_place(self.entities[has[self.parent]], depth + 1) if self.parent in has else [0.0] * 3
        return [a + b for a, b in zip(above, has.get(TRANSFORM, {}).get("translation", [0.0] * 3), strict=True)]

    def update(self):
        for has in self.having("Velocity"):
            for axis in range(3) if TRANSFORM in has else ():
                has[TRANSFORM]["translation"][axis] += has["coin_run::Velocity"][axis] * FRAME
        players = [has[TRANSFORM]["translation"] for has in self.having("Player") if TRANSFORM in has]
        for entity, has in list(self.entities.items()):
            if TRANSFORM in has:
                has[GLOBAL] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, *self.world_place(has)]
                place = has[GLOBAL][9:] if "--mended" in sys.argv else has[TRANSFORM]["translation"]
                if "coin_run::Coin" in has and any(math.dist(place, player) < 0.5 for player in players):
                    self.resources["coin_run::Score"]["points"] += has["coin_run::Coin"]["value"]
                    self.despawn_entity(entity)
            if (health := has.get("coin_run::Health")) and self.name in has:
                if health["max"] == 0:
                    raise Panic(f"{has[self.name]} has no maximum health")
                if health["current"] == 0 and entity not in self._down:
                    self._down.add(entity)
                    print(
                        f"2026-01-01T00:00:00.000000Z \x1b[33m WARN\x1b[0m coin_run: {has[self.name]} is down",
                        flush=True,
                    )
            if SCREENSHOT in has:
                descriptor = {"size": {"width": 200, "height": 100}, "format": "bgra8unorm-srgb"}
                image = {"data": [0, 0, 255, 7] * 20_000, "texture_descriptor": descriptor}
                self.notify(f"{SCREENSHOT}Captured", {"image": image}, entity)
                self.despawn_entity(entity)


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        while head := b"".join(iter(lambda: self.rfile.readline().lstrip(b"\r\n"), b"")):
            request = json.loads(self.rfile.read(int(head.lower().split(b"content-length:")[1].split()[0])))
            answers = queue.Queue()
            self.server.requests.put((request, answers))
            if "+watch" not in request["method"]:
                body = answers.get()
                self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))
                continue
            self.wfile.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")
            self.request.settimeout(0.005)
            try:
                while not self._has_left():
                    while not answers.empty():
                        chunk = b"data: %s\n\n" % answers.get()
                        self.request.settimeout(None)
                        self.request.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                        self.request.settimeout(0.005)
            finally:
                self.server.closed.add(answers)
            return

    def _has_left(self):
        try:
            return not self.request.recv(1)
        except TimeoutError:
            return False


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = os.name != "nt"
    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, *_):
        pass


def answer(work, *arguments, **params):
    try:
        return {"jsonrpc": "2.0", "id": 1, "result": work(*arguments, **params)}
    except Refused as refusal:
        return {"jsonrpc": "2.0", "id": 1, "error": refusal.error}
    except (ValueError, TypeError, LookupError) as error:
        return {"jsonrpc": "2.0", "id": 1, "error": {"code": -23402, "message": str(error)}}


def call(game, request):
    if request["method"] not in game.methods:
        raise Refused(-32601, f"Method `{request['method']}` not found")
    return game.methods[request["method"]](**request.get("params", {}))


def run(game, server):
    watches = {}
    while True:
        game.update()
        while not server.requests.empty():
            request, answers = server.requests.get()
            if callable((reply := answer(call, game, request)).get("result")):
                watches[answers] = reply["result"]
            else:
                answers.put(json.dumps(reply).encode())
        for answers, poll in list(watches.items()):
            if answers in server.closed:
                del watches[answers]
            elif (reply := answer(poll)).get("result", "an error, which is repeated every frame"):
                answers.put(json.dumps(reply).encode())
        time.sleep(FRAME)


def main():
    version = next((int(argument[7:]) for argument in sys.argv if argument.startswith("--bevy=")), 18)
    server = Server(("127.0.0.1", int(os.environ["GAME_BRIDGE_PORT"])), Handler)
    server.requests, server.closed = queue.Queue(), set()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        run(CoinRun(version), server)
    except Panic as panic:
        print(
            f"\nthread 'main' (7) panicked at src/main.rs:1:1:\n{panic}\nnote: run with `RUST_BACKTRACE=1`", flush=True
        )
        os._exit(101)


if __name__ == "__main__":
    main()
