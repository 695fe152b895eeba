"""The stand-in game's objects and players. Names that do not start with an underscore are the game's Lua API."""

import json
from dataclasses import dataclass

TYPES = {
    "BlockSquare": "Block",
    "Die_6": "Dice",
    "Deck": "Deck",
    "Card": "Card",
    "Bag": "Bag",
    "Infinite_Bag": "Infinite",
    "Custom_Tile": "Tile",
    "ScriptingTrigger": "Scripting",
    "HandTrigger": "Hand",
}
COLORS = ["White", "Brown", "Red", "Orange", "Yellow", "Green", "Teal", "Blue", "Purple", "Pink", "Black"]


@dataclass
class Xyz:
    x: float
    y: float
    z: float


def _field(key, default=""):
    return lambda self: self._data.get(key, default)


def _setter(key):
    return lambda self, value: self._data.update({key: value})


def _vector(prefix, default):
    return lambda self: Xyz(*(self._data.get("Transform", {}).get(prefix + axis, default) for axis in "XYZ"))


def _vector_setter(prefix):
    def assign(self, vector):
        self._data.setdefault("Transform", {}).update({prefix + axis: vector[axis.lower()] for axis in "XYZ"})

    return assign


class Object:
    resting = True
    held_by_color = remainder = None
    guid = property(_field("GUID"))
    name = property(_field("Name"))
    memo = property(_field("Memo", None))
    script_state = property(_field("LuaScriptState"))
    getName, setName = _field("Nickname"), _setter("Nickname")
    getDescription, setDescription = _field("Description"), _setter("Description")
    getLock, setLock = _field("Locked", False), _setter("Locked")
    getLuaScript, setLuaScript = _field("LuaScript"), _setter("LuaScript")
    getGMNotes, getTags, getValue = _field("GMNotes"), _field("Tags", []), _field("FogColor", None)
    getPosition, setPosition = _vector("pos", 0), _vector_setter("pos")
    getRotation, setRotation = _vector("rot", 0), _vector_setter("rot")
    getScale, setScale = _vector("scale", 1), _vector_setter("scale")

    def __init__(self, table, data):
        self._table = table
        self._data = data
        self._buttons = []
        self._destroyed = False
        self._env = None

    @property
    def type(self):
        return TYPES.get(self.name, "Generic")

    @property
    def is_face_down(self):
        return 90 < self.getRotation().z < 270

    def getQuantity(self):
        return len(self._data.get("ContainedObjects", [])) if self.type in ("Deck", "Bag") else -1

    def getRotationValue(self):
        return 6

    def getJSON(self):
        return json.dumps(self._data, indent=2, ensure_ascii=False)

    def createButton(self, parameters):
        self._buttons.append({"index": len(self._buttons), **parameters})

    def getButtons(self):
        return self._buttons or None

    def getStates(self):
        states = self._data.get("States", {}).items()
        return [
            {"id": int(key), "guid": data["GUID"], "name": data.get("Nickname", "")} for key, data in states
        ] or None

    def getZones(self):
        return [zone for zone in self._table.objects if zone._covers(self)]

    def getObjects(self):
        if self.type in ("Scripting", "Hand"):
            return [other for other in self._table.objects if self._covers(other)]
        if self.type not in ("Deck", "Bag"):
            raise TypeError("Attempting to call getObjects() on an object that does not support getObjects()")
        keys = {"guid": "GUID", "name": "Nickname", "description": "Description", "lua_script": "LuaScript"}
        return [
            {"index": index, "tags": data.get("Tags", []), **{name: data.get(key, "") for name, key in keys.items()}}
            for index, data in enumerate(self._data.get("ContainedObjects", []))
        ]

    def destruct(self):
        self._destroyed = True
        self._table.objects.remove(self)

    def shuffle(self):
        self._table.random.shuffle(self._data["ContainedObjects"])
        return True

    def deal(self, number, color):
        for _ in range(int(number)):
            contents = self._data.get("ContainedObjects")
            card = self._table.add(contents.pop(0)) if contents else self
            card.setPosition(vars(self._table.players[color]._hands()[0].getPosition()))
        return True

    def _covers(self, other):
        if self.type not in ("Scripting", "Hand") or other.type in ("Scripting", "Hand"):
            return False
        centre, size, point = (vars(vector) for vector in (self.getPosition(), self.getScale(), other.getPosition()))
        return all(abs(point[axis] - centre[axis]) <= size[axis] / 2 for axis in "xyz")


class PlayerInstance:
    team = "None"

    def __init__(self, table, color, name):
        self._table = table
        self.color = color
        self.steam_name = name
        self.seated = name is not None
        self.host = self.admin = color == "White"

    def getHandCount(self):
        return len(self._hands())

    def getHandObjects(self, index):
        return self._hands()[int(index) - 1].getObjects()

    def _hands(self):
        return [zone for zone in self._table.objects if zone.type == "Hand" and zone.getValue() == self.color]
