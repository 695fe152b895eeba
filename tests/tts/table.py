"""The stand-in game's loaded save: its objects, and its scripts on real Lua 5.2."""

import copy
import json
import random
import time
from pathlib import Path

from lupa import lua52

from tests.tts.pieces import COLORS, TYPES, Object, PlayerInstance, Xyz

SANDBOX = Path(__file__).with_name("sandbox.lua").read_text(encoding="utf-8")
SEATED = {"White": "Zoë", "Red": "世界"}


class Table:
    """`say(messageID, **fields)` sends a message to the editor port."""

    def __init__(self, save, say):
        self.say = say
        self.random = random.Random(1)
        self.lua = lua52.LuaRuntime(attribute_handlers=(self._read_member, self._write_member), register_eval=False)
        self.sandbox = self.lua.execute(SANDBOX)
        save = copy.deepcopy(save)
        self.objects = [Object(self, data) for data in save.pop("ObjectStates")]
        self.globe = Object(self, save | {"GUID": "-1", "Nickname": "Global", "Name": "Global"})
        self.players = {color: PlayerInstance(self, color, SEATED.get(color)) for color in COLORS}
        self.timers = []

    def start_scripts(self):
        for owner in [self.globe, *self.objects]:
            self._start_script(owner)

    def script_states(self):
        return [
            {"name": owner.getName() or owner.name, "guid": owner.guid, "script": owner.getLuaScript()}
            | ({"ui": owner._data["XmlUI"]} if owner._data.get("XmlUI") else {})
            for owner in [self.globe, *self.objects]
            if owner is self.globe or owner.getLuaScript() or owner._data.get("XmlUI")
        ]

    def find(self, guid):
        return next((item for item in self.objects if item.guid == guid), None)

    def add(self, data):
        self.objects.append(added := Object(self, data))
        return added

    def execute(self, guid, script):
        """How it ended, and the value."""
        owner = self.globe if guid == "-1" else self.find(guid)
        if owner is None or owner._env is None:
            prefix = f"Error in Script ({guid}) function <executeScript>: "
            self.say(
                3, error="Object reference not set to an instance of an object", guid=guid, errorMessagePrefix=prefix
            )
            return "raised", None
        code = script.encode(errors="replace").decode()
        return self._reported(owner, self.sandbox.run(code, "executeScript", owner._env))

    def broadcast(self, event, *arguments):
        for owner in [self.globe, *self.objects]:
            self._notify(owner, event, *arguments)

    def run_timers(self):
        now = time.monotonic()
        for timer in [timer for timer in self.timers if timer["due"] <= now]:
            timer["left"] -= 1
            timer["due"] = now + timer["seconds"]
            if timer["left"] == 0:
                self.timers.remove(timer)
            self._reported(timer["owner"], self.sandbox.call(timer["work"]))

    def to_lua(self, value):
        if isinstance(value, Xyz):
            return self.sandbox.vector(value.x, value.y, value.z)
        if isinstance(value, dict):
            return self.lua.table_from({key: self.to_lua(item) for key, item in value.items()})
        if isinstance(value, list):
            return self.lua.table_from([self.to_lua(item) for item in value])
        if callable(value) and lua52.lua_type(value) is None:
            return self.sandbox.native(self._converting(value))
        return value.encode(errors="replace").decode() if isinstance(value, str) else value

    def from_lua(self, value):
        if lua52.lua_type(value) != "table":
            return float(value) if type(value) is int else value
        fields = {key: self.from_lua(item) for key, item in value.items()}
        return list(fields.values()) if list(fields) == list(range(1, len(fields) + 1)) else fields

    def game_globals(self, owner):
        def wait(work, seconds, repetitions=1):
            due = time.monotonic() + seconds
            self.timers.append({"owner": owner, "work": work, "seconds": seconds, "due": due, "left": repetitions})

        def spawn(data, parameters):
            if data["Name"] not in TYPES:
                return None
            # It keeps the GUID that it came with until it has finished spawning.
            spawned = self.add({"GUID": "", **data})
            for key in ("position", "rotation", "scale"):
                if key in parameters:
                    getattr(spawned, f"set{key.title()}")(parameters[key])

            def finish():
                spawned._data["GUID"] = f"{self.random.getrandbits(24):06x}"
                self.say(7, guid=spawned.guid)
                self._start_script(spawned)
                if "callback_function" in parameters:
                    parameters["callback_function"](spawned)

            wait(finish, 0.01)
            return spawned

        seated = [player for player in self.players.values() if player.seated]
        return {
            "self": owner,
            "Global": self.globe,
            "print": lambda text="": self.say(2, message=str(text)),
            "sendExternalMessage": lambda data: self.say(4, customMessage=data),
            "getObjects": lambda: self.objects,
            "getObjectFromGUID": self.find,
            "getSeatedPlayers": lambda: [player.color for player in seated],
            "spawnObject": lambda parameters: spawn({"Name": parameters["type"]}, parameters),
            "spawnObjectJSON": lambda parameters: spawn(json.loads(parameters["json"]), parameters),
            "Wait": {"time": wait, "stopAll": self.timers.clear},
            "Turns": {"enable": True, "turn_color": "Red"},
            "Hands": {"getHands": lambda: [item for item in self.objects if item.type == "Hand"]},
            "Player": {
                "getPlayers": lambda: seated,
                "getAvailableColors": lambda: [color for color, seat in self.players.items() if seat.getHandCount()],
                **self.players,
            },
        }

    def _converting(self, function):
        return lambda *arguments: self.to_lua(function(*map(self.from_lua, arguments)))

    def _start_script(self, owner):
        if owner is self.globe or owner.getLuaScript():
            owner._env = self.sandbox.environment(self.to_lua(self.game_globals(owner)), str.lower)
            self._reported(owner, self.sandbox.run(owner.getLuaScript(), "chunk_0", owner._env))
            self._notify(owner, "onLoad")

    def _notify(self, owner, event, *arguments):
        if owner._env is not None and owner._env[event] is not None:
            self._reported(owner, self.sandbox.call(owner._env[event], *map(self.to_lua, arguments)))

    def _reported(self, owner, outcome):
        if outcome[0] != "done":
            self.say(3, error=outcome[1], guid=owner.guid, errorMessagePrefix=f"Error in {owner.getName()} Script: ")
        return outcome

    def _read_member(self, handle, name):
        if getattr(handle, "_destroyed", False):
            raise RuntimeError("Object reference not set to an instance of an object")
        if not isinstance(handle, Object | PlayerInstance) or name.startswith("_") or not hasattr(handle, name):
            raise RuntimeError(f"cannot access field {name} of userdata")
        # Not through to_lua: lupa cannot call into Lua from an attribute handler.
        member = getattr(handle, name)
        return self._converting(member) if callable(member) else member

    def _write_member(self, handle, name, value):
        raise RuntimeError(f"the stand-in cannot set {name}")
