"""The stand-in game's loaded save: its objects, and its scripts on real Lua."""

import copy
import json
import random
import time

from tests.tts.engines import new_engine
from tests.tts.pieces import COLORS, TYPES, Object, PlayerInstance, Turns

SEATED = {"White": "Zoë", "Red": "世界"}


class Table:
    """`say(messageID, **fields)` sends a message to the editor port."""

    def __init__(self, save, say):
        self.say = say
        self.random = random.Random(1)
        self.engine = new_engine()
        save = copy.deepcopy(save)
        self.objects = [Object(self, data) for data in save.pop("ObjectStates")]
        self.globe = Object(self, save | {"GUID": "-1", "Nickname": "Global", "Name": "Global"})
        self.players = {color: PlayerInstance(self, color, SEATED.get(color)) for color in COLORS}
        self.turns = Turns(self)
        self.notebook = [{"index": 0, "title": "Rules", "body": "", "color": "Grey"}]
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

    def spawn(self, data, parameters=()):
        """It keeps the GUID that it came with, unless that is taken when it has finished spawning."""
        spawned = self.add({"GUID": "", **data})
        spawned.spawning = True
        for key in ("position", "rotation", "scale"):
            if key in parameters:
                getattr(spawned, f"set{key.title()}")(parameters[key])

        def finish():
            if not spawned.guid or self.find(spawned.guid) not in (spawned, None):
                spawned._data["GUID"] = f"{self.random.getrandbits(24):06x}"
            spawned.spawning = False
            self.say(7, guid=spawned.guid)
            self._start_script(spawned)
            if "callback_function" in parameters:
                self.call(self.globe, parameters["callback_function"], spawned)

        self.later(finish, 0.02)
        return spawned

    def execute(self, guid, script):
        """How it ended, and the value."""
        owner = self.globe if guid == "-1" else self.find(guid)
        if owner is None or owner._script is None:
            prefix = f"Error in Script ({guid}) function <executeScript>: "
            self.say(
                3, error="Object reference not set to an instance of an object", guid=guid, errorMessagePrefix=prefix
            )
            return "raised", None
        code = script.encode(errors="replace").decode()
        return self._reported(owner, self.engine.run(owner._script, code, "executeScript"))

    def call(self, owner, function, *arguments):
        return self._reported(owner, self.engine.call(function, *arguments))[1]

    def broadcast(self, event, *arguments):
        for owner in [self.globe, *self.objects]:
            self._notify(owner, event, *arguments)

    def later(self, work, seconds=0, repetitions=1):
        self.timers.append({"work": work, "seconds": seconds, "due": time.monotonic() + seconds, "left": repetitions})

    def run_timers(self):
        now = time.monotonic()
        for timer in [timer for timer in self.timers if timer["due"] <= now]:
            timer["left"] -= 1
            timer["due"] = now + timer["seconds"]
            if timer["left"] == 0:
                self.timers.remove(timer)
            timer["work"]()

    def game_globals(self, owner):
        def wait(work, seconds, repetitions=1):
            self.later(lambda: self.call(owner, work), seconds, repetitions)

        def wait_until(work, is_ready, seconds, timed_out, started=None):
            if self.call(owner, is_ready) is True:
                self.call(owner, work)
            elif started and time.monotonic() - started > seconds:
                self.call(owner, timed_out)
            else:
                self.later(lambda: wait_until(work, is_ready, seconds, timed_out, started or time.monotonic()))

        def seated():
            return [player for player in self.players.values() if player.seated]

        def add_tab(tab):
            self.notebook.append(tab | {"index": len(self.notebook)})

        return {
            "self": owner,
            "Global": self.globe,
            "UI": owner.UI,
            "Turns": self.turns,
            "print": lambda text="": self.say(2, message=str(text)),
            "sendExternalMessage": lambda data: self.say(4, customMessage=data),
            "getObjects": lambda: self.objects,
            "getObjectFromGUID": self.find,
            "getSeatedPlayers": lambda: [player.color for player in seated()],
            "spawnObject": lambda given: self.spawn({"Name": given["type"]}, given) if given["type"] in TYPES else None,
            "spawnObjectJSON": lambda given: self.spawn(json.loads(given["json"]), given),
            "Wait": {
                "time": wait,
                "frames": lambda work, frames=1: wait(work, frames / 1000),
                "condition": wait_until,
                "stopAll": self.timers.clear,
            },
            "Hands": {"getHands": lambda: [item for item in self.objects if item.type == "Hand"]},
            "Notes": {
                "getNotes": lambda: self.globe._data.get("Note", ""),
                "setNotes": lambda notes: self.globe._data.update(Note=notes),
                "getNotebookTabs": lambda: self.notebook,
                "addNotebookTab": add_tab,
                "editNotebookTab": lambda tab: self.notebook[int(tab["index"])].update(tab),
                "removeNotebookTab": lambda index: self.notebook.pop(int(index)),
            },
            "Player": {
                "getPlayers": seated,
                "getAvailableColors": lambda: [color for color, seat in self.players.items() if seat.getHandCount()],
                **self.players,
            },
        }

    def _start_script(self, owner):
        if owner is self.globe or owner.getLuaScript():
            owner._script = self.engine.new_script(self.game_globals(owner))
            code = owner.getLuaScript().encode(errors="replace").decode()
            self._reported(owner, self.engine.run(owner._script, code, "chunk_0"))
            self._notify(owner, "onLoad", owner.script_state)

    def _notify(self, owner, event, *arguments):
        if (handler := owner.getVar(event)) is not None:
            self.call(owner, handler, *arguments)

    def _reported(self, owner, outcome):
        if outcome[0] != "done":
            self.say(3, error=outcome[1], guid=owner.guid, errorMessagePrefix=f"Error in {owner.getName()} Script: ")
        return outcome
