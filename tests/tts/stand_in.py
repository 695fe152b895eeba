"""A stand-in for Tabletop Simulator that speaks the External Editor API over real sockets, from a thread."""

import contextlib
import copy
import json
import random
import select
import socket
import threading

from tests.tts.table import Table

GLOBAL_SCRIPT = """score = 7
function greet(name)
  print("hello " .. name)
end
function fail()
  error("no")
end"""


def piece(guid, kind, name="", at=(0, 1, 0), size=1, **fields):
    transform = dict(zip(("posX", "posY", "posZ"), at, strict=True)) | {f"scale{axis}": size for axis in "XYZ"}
    return {"GUID": guid, "Name": kind, "Nickname": name, "Transform": transform, **fields}


def small_save():
    cards = [piece(f"ca000{number}", "Card", f"Card {number}") for number in range(10)]
    coin = piece("c01111", "Custom_Tile", "Gold coin", LuaScript="-- worth 5")
    return {
        "SaveName": "Café night",
        "VersionNumber": "v13.2.2",
        "LuaScript": GLOBAL_SCRIPT,
        "XmlUI": "<Text>Score</Text>",
        "ObjectStates": [
            piece("b10c01", "BlockSquare", "Pawn Épée", (10, 1.5, 10), Tags=["Unit"], Description="moves one"),
            piece("d1ce01", "Die_6", "Die", (5, 1, 0), LuaScript="sides = 6", XmlUI="<Button>Roll</Button>"),
            piece("dec001", "Deck", "Draw pile", (-5, 1, 0), ContainedObjects=cards),
            piece(
                "ba9001",
                "Bag",
                "Bank",
                ContainedObjects=[coin, copy.deepcopy(coin)],
                States={"2": coin | {"GUID": "57a7e2"}},
            ),
            piece("20e001", "ScriptingTrigger", "Goal", (10, 1, 10), size=4),
            piece("4a0d01", "HandTrigger", at=(0, 4, -20), size=6, FogColor="White"),
            piece("4a0d02", "HandTrigger", at=(0, 4, 20), size=6, FogColor="Red"),
        ],
    }


class StandIn:
    """It runs between `start` and `stop`, and can be started again.

    Attributes:
        received: Every message that it was sent.
        unruly: Split what it says into pieces and shuffle it, with empty connections between.
        returns_after_error: Whether an empty return follows a failed chunk, which is not known of the real game.
        tamper: Given each outgoing message as bytes, gives what to send instead, or None.
        awake: Clear it to stall the game.
    """

    def __init__(self, folder, command_port, editor_port):
        self.save_path = folder / "Saves" / "TS_Save_1.json"
        self.command_port, self.editor_port = command_port, editor_port
        self.received = []
        self.unruly = True
        self.returns_after_error = False
        self.tamper = None
        self.awake = threading.Event()
        self.awake.set()
        self._random = random.Random(3)
        self._lock = threading.RLock()
        self._outbox = []
        self._thread = None
        self.load(small_save())

    def start(self):
        self._listener = socket.create_server(("127.0.0.1", self.command_port), backlog=256)
        self._running = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        if self._thread is not None:
            self._running = False
            self._thread.join()
            self._listener.close()
            self._thread = None
            self._outbox.clear()

    def load(self, save):
        """As when the user loads a game."""
        with self._lock:
            self.save = copy.deepcopy(save)
            self.save_path.parent.mkdir(parents=True, exist_ok=True)
            self.save_path.write_text(json.dumps(save), encoding="utf-8")
            self.table = Table(save, self.say)
            self.table.start_scripts()
            self._say_scripts()
            if self._thread is None:
                self._outbox.clear()

    def run(self, script, guid="-1"):
        """Run Lua as the mod itself would, and give its value."""
        with self._lock:
            return self.table.execute(guid, script)[1]

    def scripts(self):
        with self._lock:
            return {state["guid"]: (state["script"], state.get("ui", "")) for state in self.table.script_states()}

    def pushes(self):
        return [message for message in self.received if message["messageID"] == 1]

    def say(self, message_id, **fields):
        with self._lock:
            self._outbox.append({"messageID": message_id, **fields})

    def _run(self):
        while self._running:
            if not self.awake.wait(0.01):
                continue
            if select.select([self._listener], [], [], 0.01)[0] and self.awake.is_set():
                with self._listener.accept()[0] as connection, contextlib.suppress(ConnectionError):
                    self._handle(self._read_all(connection))
            with self._lock:
                self.table.run_timers()
                outbox, self._outbox = self._outbox, []
            if self.unruly:
                self._random.shuffle(outbox)
            for message in outbox:
                self._send(message)

    def _read_all(self, connection):
        data = bytearray()
        while self._running:
            if select.select([connection], [], [], 0.01)[0]:
                if not (more := connection.recv(1 << 16)):
                    return data
                data += more
        return b""

    def _handle(self, data):
        try:
            # Byte by byte, as a reader that splits characters would.
            message = json.loads(data.decode("latin-1"))
        except ValueError:
            return
        with self._lock:
            self.received.append(message)
            match message:
                case {"messageID": 0}:
                    self._say_scripts()
                case {"messageID": 1, "scriptStates": states}:
                    self._save_and_play(states)
                case {"messageID": 2, "customMessage": dict(custom)}:
                    self.table.broadcast("onExternalMessage", custom)
                case {"messageID": 3, "guid": str(guid), "script": str(script)}:
                    self._execute(guid, script, message.get("returnID"))

    def _execute(self, guid, script, return_id):
        ending, value = self.table.execute(guid, script)
        if ending == "done" and isinstance(value, str | float | bool | None):
            self.say(5, returnID=return_id, **({} if value is None else {"returnValue": value}))
        elif ending != "done" and self.returns_after_error:
            self.say(5, returnID=return_id)

    def _save_and_play(self, states):
        for state in states:
            saved = [data for data in self.save["ObjectStates"] if data["GUID"] == state["guid"]]
            for data in [self.save] if state["guid"] == "-1" else saved[:1]:
                data.update(LuaScript=state.get("script", ""), XmlUI=state.get("ui", ""))
        self.load(self.save)

    def _say_scripts(self):
        self.say(1, scriptStates=self.table.script_states(), savePath=str(self.save_path))

    def _send(self, message):
        data = json.dumps(message, indent=2, ensure_ascii=False).encode(errors="replace")
        if self.tamper is not None and (data := self.tamper(data)) is None:
            return
        cuts = sorted(self._random.randrange(len(data) + 1) for _ in range(3 if self.unruly else 0))
        with contextlib.suppress(OSError):
            if self.unruly and self._random.random() < 0.1:
                socket.create_connection(("127.0.0.1", self.editor_port)).close()
                data = b"\xef\xbb\xbf" + data
            with socket.create_connection(("127.0.0.1", self.editor_port)) as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
                    connection.sendall(data[start:end])
