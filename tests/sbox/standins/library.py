"""The editor library in Python, for tests that need no compiler. test_csharp.py holds the real one to the same."""

from tests.sbox.arena import numbers, quaternion


def transform(position, yaw, scale):
    return [numbers(position), numbers(quaternion(yaw)), numbers([scale] * 3)]


def flattened(tab):
    indices = {thing: index for index, thing in enumerate(tab.things())}
    return [
        {
            "id": thing.id,
            "parent": indices.get(thing.parent),
            "name": thing.name,
            "enabled": thing.enabled,
            "tags": thing.tags,
            "world": transform(*thing.world),
            "local": transform(*thing.local),
            "prefab": thing.prefab,
            "networkMode": thing.network_mode,
            "networkRoot": thing.network_root,
            "components": [{"id": part.id, "type": part.type, "enabled": part.enabled} for part in thing.parts],
        }
        for thing in indices
    ]


class Library:
    def __init__(self, editor):
        self.editor = editor
        self.enabled = True
        self.version = 1
        names = ("hello", "snapshot", "component", "convars", "console")
        self.tools = {f"gamemcp_{name}": getattr(self, name) for name in names}

    @property
    def _tab(self):
        return next((tab for tab in self.editor.tabs if tab.kind == "Game"), self.editor.active)

    def _scene(self):
        return self._tab and {"name": self._tab.name, "path": self._tab.path, "playing": self._tab.kind == "Game"}

    def hello(self, client: str = "", activity: str = ""):
        return {"version": self.version, "enabled": self.enabled, "scene": self._scene()}

    def snapshot(self):
        return {"scene": self._scene(), "objects": flattened(self._tab)}

    def component(self, id: str):
        part = next(part for thing in self._tab.things() for part in thing.parts if part.id == id)
        return {"scene": self._scene(), "properties": part.values, "unreadable": {}}

    def convars(self, filter: str = ""):
        entries = [{"name": name, "currentValue": value} for name, value in self.editor.convars.items()]
        return {"entries": [entry for entry in entries if filter.lower() in entry["name"]], "skippedAssemblies": []}

    def console(self, command: str):
        lines = [{"level": level, "text": text} for level, text in self.editor.run_console(command)]
        return {"lines": lines, "value": self.editor.convars.get(command.split()[0])}
