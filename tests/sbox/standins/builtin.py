"""The MCP server in an editor or a game, with its quirks."""

import base64
import inspect
import io
import json
import select
import socket
import threading
import time
import uuid

from tests.sbox.arena import numbers
from tests.sbox.standins.editor import Editor, Refusal

READ_ONLY = {
    *("editor_status", "read_console", "search_tools", "list_scenes", "scene_tree", "get_game_object"),
    *("find_game_objects", "editor_camera_screenshot", "compile_status"),
    *("instance_status", "camera_screenshot", "asset_read"),
    *("gamemcp_hello", "gamemcp_snapshot", "gamemcp_component", "gamemcp_convars"),
}
LISTED = {"editor_status", "read_console", "search_tools", "call_tool", "call_tools"}
IN_GAMES = {*LISTED, "instance_status", "instance_console_command"} - {"editor_status"}
LEVELS = ["Trace", "Info", "Warn", "Error"]
TIMED_OUT = {"error": {"code": -32603, "message": "The operation has timed out."}}
_TYPES = {str: "string", int: "integer", bool: "boolean", dict: "object", list: "array"}


class Blocks(list):
    pass


def _depth(value):
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if items is None else 1 + max(map(_depth, items), default=0)


def _text(value):
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}


class BuiltinEditor(Editor):
    """An editor, or with `kind="game"` a game that was started with -mcp.

    Attributes:
        library: What answers the gamemcp_ tools, if the library is loaded.
        pickup_seconds: After this a call that the main thread has not finished with is answered with a time-out.
        assets: The text of each game resource, by path.
        before: By tool name, what to do just before its next call.
        building: What `IsCompiling` is at each of the next polls. A function in it is called on the way.
        slips: What clients did against the guide.
    """

    def __init__(self, engine, library=None, *, kind="editor", project=None):
        super().__init__()
        self.engine, self.kind, self.project = engine, kind, project
        self.pid = None
        self.library = library and library(self)
        self.tree_budget = 5000
        self.pickup_seconds = 30
        self.time_separator = ":"
        self.assets = {}
        self.before = {}
        self.building = []
        self.diagnostics = []
        self.on_play = [("Error", "NullReferenceException in Health.OnStart")]
        self.slips = []
        self.waiting = 0
        self.tools = {name[5:]: getattr(self, name) for name in dir(self) if name.startswith("tool_")}
        if kind == "game":
            self.tools = {name: tool for name, tool in self.tools.items() if name in IN_GAMES}
        self._slots = threading.Semaphore(16)
        self._current = threading.local()

    @property
    def settings(self):
        return {"sbox.cli": str(self.engine.cli)}

    def start(self):
        """As a new process, with a new pid."""
        super().start()
        self.pid = next(self.engine.pids)
        (self.engine.registry / f"{self.pid}.port").write_text(str(self.port))

    def stop(self):
        (self.engine.registry / f"{self.pid}.port").unlink(missing_ok=True)
        super().stop()

    def stall(self):
        while not self._hung_up():
            time.sleep(0.01)

    def _hung_up(self):
        connection = self._current.connection
        try:
            return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1, socket.MSG_PEEK)
        except OSError:
            return True

    def handle(self, connection, address, server):
        """One connection, strictly in order."""
        self._current.connection = connection
        session = {"exchangeDirectory": None}
        with self._slots:
            for line in connection.makefile("rb"):
                try:
                    message = json.loads(line)
                    if _depth(message) > 64:
                        raise ValueError
                except ValueError:
                    error = {"code": -32700, "message": "Invalid MCP message."}
                    connection.sendall(json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).encode() + b"\n")
                    continue
                if "id" not in message:
                    session["initialized"] = message["method"] == "notifications/initialized"
                    continue
                answer = self._answer(message["method"], message.get("params"), session)
                if answer is None or (encoded := self.encode(message, answer)) is None:
                    return
                connection.sendall(encoded + b"\n")

    def _answer(self, method, params, session):
        if method == "initialize":
            (folder := self.engine.temp / "sbox-cli" / uuid.uuid4().hex).mkdir(parents=True)
            session["exchangeDirectory"] = str(folder)
        project = self.project and (
            self.project if isinstance(self.project, str) else str(self.project / "arena.sbproj")
        )
        about = {
            "pid": self.pid,
            "kind": self.kind,
            "project": project,
            "exchangeDirectory": session["exchangeDirectory"],
        }
        if method == "initialize":
            return {
                "result": {"protocolVersion": "2025-06-18", "serverInfo": {"name": f"sbox-{self.kind}"}, "_meta": about}
            }
        if method in ("sbox/instance", "ping"):
            return {"result": about if method != "ping" else {}}
        if not session.get("initialized"):
            self.slips.append(f"{method} before the handshake")
        if method == "tools/list":
            return {"result": {"tools": [tool for tool in self._definitions() if tool["name"] in LISTED]}}
        if method != "tools/call":
            return {"error": {"code": -32601, "message": f"Method not found: {method}"}}
        return self._on_main_thread(params["name"], params["arguments"])

    def _on_main_thread(self, name, arguments):
        """A call that was not taken up in time, or whose client has hung up, never runs."""
        self.before.pop(name, lambda: None)()
        deadline = time.monotonic() + self.pickup_seconds
        self.waiting += 1
        try:
            while not self.unblocked.wait(0.01):
                if self._hung_up():
                    return None
                if time.monotonic() > deadline:
                    return TIMED_OUT
        finally:
            self.waiting -= 1
        try:
            with self.main_thread:
                return {"result": {"content": self._invoke(name, arguments)}}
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
        self.before.pop(name, lambda: None)()
        self.calls.append((name, arguments))
        return value if isinstance(value := tool(**arguments), Blocks) else [_text(value)]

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

    def tool_instance_status(self):
        return {"Pid": self.pid, "Kind": self.kind, "ActiveScene": self.active.name, "IsPlaying": True}

    @property
    def _playing(self):
        return any(tab.kind == "Game" for tab in self.tabs)

    @property
    def _compiled(self):
        return not any(found["Severity"] == "Error" for found in self.diagnostics)

    def tool_editor_status(self):
        while self.building and callable(self.building[0]):
            self.building.pop(0)()
        compiling = bool(self.building) and self.building.pop(0)
        return {"IsCompiling": compiling, "LastCompileSucceeded": self._compiled, "IsPlaying": self._playing}

    def tool_read_console(self, limit: int = 50, minimumLevel: str = "Trace", since: int = 0):
        """An entry is a level and a message, then perhaps a stack and a logger."""
        cursor = len(self.console)
        clock = time.strftime(self.time_separator.join(["%H", "%M", "%S"]))
        kept = self.console[max(since, cursor - 2000) : cursor]
        entries = [entry for entry in kept if LEVELS.index(entry[0]) >= LEVELS.index(minimumLevel)]
        lines = []
        for level, text, *more in (entries := entries[-max(1, min(limit, 500)) :]):
            stack, logger = (*more, *("", "Generic")[len(more) :])
            lines += [f"{clock} [{logger}] {level}: {text}", *(f"    {frame}" for frame in stack.splitlines()[:3])]
        if not entries:
            return f"No matching console output ({min(cursor, 2000)} entries buffered). Cursor: {cursor}"
        heading = f"{len(entries)} entries, oldest first ({min(cursor, 2000)} buffered):"
        return "\r\n".join([heading, *lines, f"Cursor: {cursor}"])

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
            "Enabled": thing.enabled,
            "Tags": thing.tags,
            "Components": components,
            "WorldPosition": numbers(position),
            "WorldRotation": numbers((0, yaw, 0)),
            "WorldScale": numbers([scale] * 3),
            "Children": [{"Id": child.id, "Name": child.name, "Enabled": child.enabled} for child in thing.children],
        }

    def tool_create_game_object(self, name: str = "", position: str = "", angles: str = "", scale: str = ""):
        """Create a game object in the active scene."""
        return {"Id": self.create(name).id, "Name": name}

    def tool_delete_game_object(self, id: str):
        self.destroy(self._object(id)[1])
        return "Deleted"

    def tool_set_component(self, id: str, properties: dict):
        return {"Applied": list(properties)}

    def tool_play_start(self):
        if self._playing:
            raise Refusal("Exception: Already playing - play_stop first")
        self.console += self.on_play
        return {"IsPlaying": True, "Scene": self.play().name}

    def tool_play_stop(self):
        if not self._playing:
            raise Refusal("Exception: Not playing")
        self.tabs = [tab for tab in self.tabs if tab.kind != "Game"]
        self.active = self.tabs[0]
        return {"IsPlaying": False, "Scene": None}

    def tool_camera_screenshot(self, width: int = 1280, height: int = 720):
        return self.tool_editor_camera_screenshot()

    def tool_asset_write(self, path: str, json: str):
        self.tool_asset_read(path)
        self.assets[path] = json
        return {"Success": True, "Path": path, "Hint": None}

    def tool_asset_read(self, path: str):
        if path in self.assets:
            return self.assets[path]
        if (tab := next((tab for tab in self.tabs if tab.path == path and tab.root), None)) is None:
            raise Refusal(f"Exception: No asset '{path}'")
        return json.dumps({"RootObject": {"__guid": tab.root.id, "Name": tab.root.name}})

    def tool_editor_camera_screenshot(self):
        """Render what the editor's camera sees, as an image."""
        from PIL import Image

        Image.new("RGB", (16, 9), "teal").save(png := io.BytesIO(), "PNG")
        return Blocks([{"type": "image", "data": base64.b64encode(png.getvalue()).decode(), "mimeType": "image/png"}])

    def tool_compile_status(self):
        errors = sum(found["Severity"] == "Error" for found in self.diagnostics)
        counts = {"Errors": errors, "Warnings": len(self.diagnostics) - errors}
        compiler = {"Name": "local.arena", "Success": self._compiled, **counts, "Diagnostics": self.diagnostics}
        return {"IsBuilding": False, "Compilers": [compiler]}

    def tool_console_command(self, command: str):
        self.run_console(command)
        return "Ran."

    def tool_instance_console_command(self, command: str):
        return self.tool_console_command(command)

    def tool_install_package(self, ident: str):
        return "Installed"

    def tool_create_asset(self, type: str, path: str, json: str = ""):
        return {"Path": path}
