"""The stand-in game's objects, players and UI.

Where the real game's behaviour is not known, it takes the worse one: an object's JSON has the script state of its last
save and not what `onSave` would give now, and a UI that was set from Lua is not stored with the scripts.
"""

import copy
import json
import math
from xml.etree import ElementTree

from tests.tts.engines import Handle, Xyz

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


def _stored_list(key):
    return _field(key, []), _setter(key)


class UI(Handle):
    loading = False

    def __init__(self, table, xml):
        self._table = table
        self._xml = xml

    def getXml(self):
        return self._xml

    def setXml(self, xml):
        self.loading = True
        self._table.later(lambda: vars(self).update(_xml=xml, loading=False), 0.02)

    def getXmlTable(self):
        def fields(element):
            own = {"tag": element.tag, "attributes": element.attrib, "children": [*map(fields, element)]}
            return own | ({"value": element.text} if (element.text or "").strip() else {})

        return fields(self._tree())["children"]

    def getAttributes(self, id):
        return self._tree().find(f".//*[@id='{id}']").attrib

    def setAttribute(self, id, name, value):
        (tree := self._tree()).find(f".//*[@id='{id}']").set(name, str(value))
        self._xml = "".join(ElementTree.tostring(element, "unicode") for element in tree)

    def _tree(self):
        return ElementTree.fromstring(f"<ui>{self._xml}</ui>")


class Turns(Handle):
    _settable = ("enable", "turn_color", "order", "reverse_order")
    enable, turn_color, order, reverse_order = True, "Red", None, False

    def __init__(self, table):
        self._table = table

    def endTurn(self):
        seated = [color for color, player in self._table.players.items() if player.seated]
        self.turn_color = seated[(seated.index(self.turn_color) + 1) % len(seated)]


class Object(Handle):
    _settable = ("script_state",)
    resting, spawning = True, False
    held_by_color = remainder = None
    guid = property(_field("GUID"))
    name = property(_field("Name"))
    memo = property(_field("Memo", None))
    script_state = property(_field("LuaScriptState"), _setter("LuaScriptState"))
    getName, setName = _field("Nickname"), _setter("Nickname")
    getDescription, setDescription = _field("Description"), _setter("Description")
    getLock, setLock = _field("Locked", False), _setter("Locked")
    getLuaScript, setLuaScript = _field("LuaScript"), _setter("LuaScript")
    getGMNotes, getTags, getValue = _field("GMNotes"), _field("Tags", []), _field("FogColor", None)
    getPosition, setPosition = _vector("pos", 0), _vector_setter("pos")
    getRotation, setRotation = _vector("rot", 0), _vector_setter("rot")
    getScale, setScale = _vector("scale", 1), _vector_setter("scale")
    getSnapPoints, setSnapPoints = _stored_list("snap points")
    getDecals, setDecals = _stored_list("decals")
    getVectorLines, setVectorLines = _stored_list("lines")
    getColorTint, getInputs = _field("ColorDiffuse", dict.fromkeys("rgb", 1)), _field("inputs", None)

    def __init__(self, table, data):
        self._table = table
        self._data = data
        self._buttons = []
        self._destroyed = False
        self._script = None
        self.UI = UI(table, data.get("XmlUI", ""))

    @property
    def type(self):
        return TYPES.get(self.name, "Generic")

    @property
    def is_face_down(self):
        return 90 < self.getRotation().z < 270

    def getQuantity(self):
        return len(self._data.get("ContainedObjects", [])) if self.type in ("Deck", "Bag") else -1

    def getRotationValue(self):
        return self._data.get("face", 6)

    def getRotationValues(self):
        return [{"value": face} for face in range(1, 7)] if self.type == "Dice" else []

    def getJSON(self, indented=True):
        return json.dumps(self._data, indent=2 if indented else None, ensure_ascii=False)

    def getData(self):
        return self._data

    def getVar(self, name):
        return None if self._script is None else self._table.engine.variable(self._script, name)

    def call(self, name):
        return self._table.call(self, self.getVar(name))

    def isDestroyed(self):
        return self._destroyed

    def isSmoothMoving(self):
        return False

    def getBoundsNormalized(self):
        scale, (width, depth) = self.getScale(), (2.2, 3.1) if self.type in ("Card", "Deck") else (1, 1)
        return {"center": self.getPosition(), "size": Xyz(width * scale.x, scale.y, depth * scale.z)}

    getBounds = getBoundsNormalized

    def positionToWorld(self, local):
        at, scale, yaw = self.getPosition(), self.getScale(), math.radians(self.getRotation().y)
        turned = complex(local["x"] * scale.x, local["z"] * scale.z) * complex(math.cos(yaw), -math.sin(yaw))
        return Xyz(at.x + turned.real, at.y + local["y"] * scale.y, at.z + turned.imag)

    def takeObject(self, parameters):
        contents = self._data["ContainedObjects"]
        data = copy.deepcopy(contents[0]) if self.type == "Infinite" else contents.pop(int(parameters.get("index", 0)))
        taken = self._table.spawn(data, parameters)
        if parameters.get("flip"):
            taken.flip()
        return taken

    def putObject(self, other):
        if self.type not in ("Bag", "Infinite") and (self.type, other.type) != ("Deck", "Card"):
            return None
        if self.type != "Infinite":
            self._data.setdefault("ContainedObjects", []).append(other._data)
        other.destruct()
        return self

    def flip(self):
        self._settle(lambda: self.setRotation(vars(self.getRotation()) | {"z": (self.getRotation().z + 180) % 360}))

    def randomize(self, color):
        self._table.broadcast("onObjectRandomize", self, color)
        self._settle(lambda: self._data.update(face=self._table.random.randint(1, 5)))

    def getStateId(self):
        others = self._data.get("States")
        return min(set(range(1, len(others) + 2)) - set(map(int, others))) if others else -1

    def setState(self, number):
        now, others = self.getStateId(), self._data.pop("States")
        chosen = others.pop(str(int(number))) | {"Transform": self._data["Transform"]}
        self.destruct()
        return self._table.spawn(chosen | {"States": others | {str(now): self._data}})

    def reload(self):
        self.destruct()
        return self._table.spawn(self._data)

    def _settle(self, change):
        self.resting = False
        self._table.later(lambda: (change(), setattr(self, "resting", True)), 0.03)

    def createButton(self, parameters):
        self._buttons.append({"index": len(self._buttons), "position": Xyz(0, 0, 0), **parameters})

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


class PlayerInstance(Handle):
    team = "None"

    def __init__(self, table, color, name):
        self._table = table
        self.color = color
        self.steam_name = name
        self.seated = name is not None
        self.host = self.admin = color == "White"

    def changeColor(self, color):
        if (seat := self._table.players[color]).getHandCount() or color == "Black":
            for name in ("steam_name", "seated", "host", "admin"):
                vars(seat)[name], vars(self)[name] = vars(self)[name], vars(seat)[name]

    def getHandCount(self):
        return len(self._hands())

    def getHandObjects(self, index):
        return self._hands()[int(index) - 1].getObjects()

    def _hands(self):
        return [zone for zone in self._table.objects if zone.type == "Hand" and zone.getValue() == self.color]
