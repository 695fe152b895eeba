"""The editor's built-in MCP server, with its quirks."""

import base64
import inspect
import io
import json
import threading

from tests.sbox.arena import numbers
from tests.sbox.standins.editor import Editor, Refusal

READ_ONLY = {
    *("editor_status", "read_console", "search_tools", "list_scenes", "scene_tree", "get_game_object"),
    *("find_game_objects", "editor_camera_screenshot", "compile_status"),
    *("gamemcp_hello", "gamemcp_snapshot", "gamemcp_component", "gamemcp_convars"),
}
LISTED = {"editor_status", "read_console", "search_tools", "call_tool", "call_tools"}
_TYPES = {str: "string", int: "integer", bool: "boolean", dict: "object", list: "array"}


class Blocks(list):
    pass


def _text(value):
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}


class BuiltinEditor(Editor):
    """Attributes:
    library: What answers the gamemcp_ tools, if the library is loaded.
    pickup_seconds: After this a waiting call is reported as failed, and yet runs later.
    """

    path = "/mcp"
    name = "sbox-editor"

    def __init__(self, library=None):
        super().__init__()
        self.library = library and library(self)
        self.tree_budget = 5000
        self.pickup_seconds = 30
        self.project_root = None
        self.before = {}
        self.tools = {name[5:]: getattr(self, name) for name in dir(self) if name.startswith("tool_")}

    def serve(self, request, body):
        if request.path != self.path or request.command != "POST":
            return self.respond(request, 404 if request.path != self.path else 405)
        message = json.loads(body)
        if (encoded := self.encode(message, self._answer(message["method"], message["params"]))) is not None:
            self.respond(request, 200, encoded)
        return None

    def _answer(self, method, params):
        if method == "initialize":
            return {"result": {"protocolVersion": "2025-06-18", "serverInfo": {"name": self.name}}}
        if method == "tools/list":
            return {"result": {"tools": [tool for tool in self._definitions() if tool["name"] in LISTED]}}
        try:
            return {"result": {"content": self._invoke(params["name"], params["arguments"])}}
        except Refusal as refusal:
            return {"result": {"content": [_text(str(refusal))], "isError": True}}

    def _all_tools(self):
        return self.tools | (self.library.tools if self.library else {})

    def _invoke(self, name, arguments):
        name = name.strip().lower()
        if (tool := self._all_tools().get(name)) is None or name in self.without_handler:
            raise Refusal(f"Unknown tool '{name}'. Find tools with search_tools.")
        if unknown := arguments.keys() - inspect.signature(tool).parameters.keys():
            raise Refusal(f"Unknown argument '{min(unknown)}'")

        def run():
            self.unblocked.wait()
            with self.main_thread:
                self.calls.append((name, arguments))
                return tool(**arguments)

        self.before.pop(name, lambda: None)()
        if not self.unblocked.wait(self.pickup_seconds):
            threading.Thread(target=run, daemon=True).start()
            raise Refusal("TimeoutException: The editor main thread didn't pick this call up within 30 seconds")
        return value if isinstance(value := run(), Blocks) else [_text(value)]

    def _definitions(self):
        for name, tool in self._all_tools().items():
            parameters = inspect.signature(tool).parameters.values()
            schema = {
                "type": "object",
                "properties": {p.name: {"type": _TYPES[p.annotation]} for p in parameters},
                "required": [p.name for p in parameters if p.default is p.empty],
            }
            hints = {"annotations": {"readOnlyHint": True}} if name in READ_ONLY else {}
            yield {"name": name, "description": tool.__doc__ or name, "inputSchema": schema, **hints}

    def _scene(self):
        if self.active is None:
            raise Refusal("Exception: No scene is open in the editor\nat Editor.Mcp.SceneTools.ResolveScene()")
        return self.active

    def _object(self, object_id):
        tab, thing = self.find(object_id)
        if thing is None:
            raise Refusal(f"Exception: No game object {object_id} in any open scene\nat Editor.Mcp.SceneTools.Find()")
        return tab, thing

    def tool_search_tools(self, query: str = ""):
        return {"tools": list(self._definitions())}

    def tool_call_tool(self, name: str, arguments: dict = None):  # noqa: RUF013
        return Blocks(self._invoke(name, arguments or {}))

    def tool_call_tools(self, calls: list):
        blocks = Blocks()
        for number, call in enumerate(calls, 1):
            try:
                blocks += self._invoke(call["name"], call.get("arguments", {}))
            except Refusal as refusal:
                blocks.append(_text(f"{call['name']} failed: {refusal} ({len(calls) - number} later calls not run)"))
                break
        return blocks

    def tool_editor_status(self):
        return {"ActiveScene": "placeholder", "Paths": {"ProjectRoot": self.project_root}}

    def tool_read_console(self, limit: int = 50):
        lines = [f"12:00:{n % 60:02} [Generic] {level}: {text}\r\n" for n, (level, text) in enumerate(self.console)]
        return f"{len(lines[-limit:])} entries, oldest first:\r\n{''.join(lines[-limit:])}"

    def tool_list_scenes(self):
        tabs = [
            {"Name": t.name, "ResourcePath": t.path, "Type": t.kind, "IsActive": t is self.active} for t in self.tabs
        ]
        return {"Scenes": tabs}

    def tool_scene_tree(self, maxDepth: int = 0):
        budget = self.tree_budget

        def node(thing):
            nonlocal budget
            budget -= 1
            cut = budget <= 0
            return {
                "Name": thing.name,
                "Id": thing.id,
                "Enabled": thing.enabled,
                "Components": [part.type for part in thing.parts],
                "Children": None if cut else [node(child) for child in thing.children],
                "ChildrenNotShown": len(thing.children) if cut else 0,
            }

        return {"Scene": self._scene().name, "Objects": [node(root) for root in self._scene().roots]}

    def tool_find_game_objects(self, tag: str = "", limit: int = 100):
        found = [{"Id": thing.id, "Name": thing.name} for thing in self._scene().things() if tag in thing.tags]
        return {"Total": len(found), "Results": found[: min(limit, 500)], "Truncated": False}

    def tool_get_game_object(self, id: str, includeComponentProperties: bool = False):
        tab, thing = self._object(id)
        position, yaw, scale = thing.world
        components = [
            {"Type": part.type, "Id": part.id, "Enabled": part.enabled}
            | {"Properties": {"__type": part.type, **part.values} if includeComponentProperties else None}
            for part in thing.parts
        ]
        return {
            "Scene": tab.name,
            "Name": thing.name,
            "Id": id,
            "Tags": thing.tags,
            "Components": components,
            "WorldPosition": numbers(position),
            "WorldRotation": numbers((0, yaw, 0)),
            "WorldScale": numbers([scale] * 3),
            "Children": [{"Id": child.id, "Name": child.name, "Enabled": child.enabled} for child in thing.children],
        }

    def tool_create_game_object(self, name: str = ""):
        """Create a game object in the active scene."""
        return {"Id": self.create(name).id, "Name": name}

    def tool_delete_game_object(self, id: str):
        self.destroy(self._object(id)[1])
        return "Deleted"

    def tool_set_component(self, id: str, properties: dict):
        return {"Applied": list(properties)}

    def tool_play_start(self):
        self.console.append(("Error", "NullReferenceException in Health.OnStart"))
        return {"IsPlaying": True, "Scene": self.play().name}

    def tool_editor_camera_screenshot(self):
        """Render what the editor's camera sees, as an image."""
        from PIL import Image

        Image.new("RGB", (16, 9), "teal").save(png := io.BytesIO(), "PNG")
        return Blocks([{"type": "image", "data": base64.b64encode(png.getvalue()).decode(), "mimeType": "image/png"}])

    def tool_compile_status(self):
        return {"IsBuilding": False, "Compilers": []}

    def tool_console_command(self, command: str):
        self.run_console(command)
        return "Ran."

    def tool_install_package(self, ident: str):
        return "Installed"

    def tool_create_asset(self, type: str, path: str, json: str = ""):
        return {"Path": path}
